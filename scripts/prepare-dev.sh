#!/usr/bin/env bash
# Installs what the dev preset of CMakePresets.json needs: the libraries, ccache and the tests' Python packages.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages "${build_packages[@]}" "${test_packages[@]}" ccache
environment=$(python_environment "$root/tests/requirements.txt")
mkdir -p "$root/build-dev"
ln -sfn "$environment" "$root/build-dev/venv"
