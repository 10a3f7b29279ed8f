#!/usr/bin/env bash
# Runs the checks that need no build and take seconds: shellcheck, ruff and clang-format. It changes no file.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages clang-format-14 git shellcheck
tools=$(python_environment "$root/scripts/lint-requirements.txt")/bin
cd "$root"

files '*.sh' .ci/run | xargs shellcheck
"$tools/ruff" check --quiet
"$tools/ruff" format --quiet --diff
files '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs clang-format-14 --dry-run --Werror
