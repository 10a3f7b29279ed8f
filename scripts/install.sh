#!/usr/bin/env bash
# Installs what is missing, builds tensorprep, and installs it, through sudo if need be.
# Usage: scripts/install.sh [PREFIX [CMAKE_ARGUMENT...]]   The prefix is /usr/local unless given.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

prefix=$(realpath -m "${1:-/usr/local}")
install_build_packages
build_project "${@:2}"
if mkdir -p "$prefix" 2>/dev/null && [[ -w $prefix ]]; then as_owner=(); else as_owner=(as_root); fi
# The list of installed files stays the user's, or no later install or package could write it.
rm -f "$build/install_manifest.txt" && touch "$build/install_manifest.txt"
"${as_owner[@]}" cmake --install "$build" --prefix "$prefix" --strip >/dev/null
[[ $prefix != /usr && $prefix != /usr/local ]] || as_root /sbin/ldconfig
echo "Installed $prefix/bin/tensorprep"
