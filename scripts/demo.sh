#!/usr/bin/env bash
# Installs what is missing, builds tensorprep, and runs its four jobs on sample_data.
# Usage: scripts/demo.sh [CMAKE_ARGUMENT...]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_build_packages
build_project "$@"

"$root/scripts/demo-jobs.sh" "$build/bin/tensorprep" "$root/demo-output"
printf '\nThe results are in %s/demo-output, with pictures of them in previews/.\n' "$root"
printf 'The program is %s/bin/tensorprep; scripts/install.sh puts it on the PATH.\n' "$build"
