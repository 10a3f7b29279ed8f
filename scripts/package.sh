#!/usr/bin/env bash
# Installs what is missing, builds tensorprep, and makes a .deb and a .tar.gz in the build folder's packages/.
# Usage: scripts/package.sh [CMAKE_ARGUMENT...]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_build_packages dpkg-dev file
build_project "$@"
cpack --config "$build/CPackConfig.cmake"
