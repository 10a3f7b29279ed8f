#!/usr/bin/env bash
# Installs what is missing, builds tensorprep with its tests, and runs them.
# Usage: scripts/test.sh [CMAKE_ARGUMENT...]   Real files are taken from $TENSORPREP_DATA, if set.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_build_packages "${test_packages[@]}"
use_compiler_cache
python=$(python_environment "$root/tests/requirements.txt")/bin/python
build_project -DTENSORPREP_TESTS=ON -DTENSORPREP_PYTHON_MODULE=ON "-DTENSORPREP_PYTHON=$python" "$@"
ctest --test-dir "$build" --output-on-failure --parallel "$(nproc)"
