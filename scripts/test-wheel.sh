#!/usr/bin/env bash
# Builds the wheel, installs it, and runs the Python tests on it. As root, it also tries it in a new Debian 12.
# Usage: scripts/test-wheel.sh [CMAKE_ARGUMENT...]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages mmdebstrap
wheel=$("$root/scripts/wheel.sh" "$@")
python=$(python_environment "$root/tests/requirements.txt")/bin/python
site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
"$python" -m pip install --quiet --no-deps --target "$site" "$wheel"
cd "$root"
TENSORPREP_WHEEL=$wheel TENSORPREP=$site/tensorprep/bin/tensorprep PYTHONPATH=$site \
  "$python" -m pytest --quiet tests/python tests/release/test_wheel.py
