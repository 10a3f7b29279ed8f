#!/usr/bin/env bash
# Installs what is missing, and builds a wheel that needs no system library, in the build folder's wheels/. Prints its path.
# Usage: scripts/wheel.sh [CMAKE_ARGUMENT...]   It is for the python3 on the PATH, and from 3.12 on for all later ones.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_build_packages python3-dev
use_compiler_cache
tools=$(python_environment "$root/scripts/wheel-requirements.txt")/bin
plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT
settings=("--config-settings=build-dir=$build-wheel/{wheel_tag}")
for argument in "$@"; do settings+=("--config-settings=cmake.define.${argument#-D}"); done
"$tools/pip" wheel --quiet --no-build-isolation --no-deps --wheel-dir "$plain" "${settings[@]}" "$root" >&2
PATH=$tools:$PATH auditwheel repair --wheel-dir "$plain/repaired" "$plain"/*.whl >&2
wheel=$build/wheels/$(basename "$plain"/repaired/*.whl)
install -D --mode=644 "$plain"/repaired/*.whl "$wheel"
"$tools/auditwheel" show "$wheel" >&2
realpath "$wheel"
