#!/usr/bin/env bash
# Installs what is missing, builds tensorprep, and runs its four jobs on sample_data.
# Usage: scripts/demo.sh [CMAKE_ARGUMENT...]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_build_packages
build_project "$@"

show() {
  printf '\n$ tensorprep %s\n' "$*"
  "$build/bin/tensorprep" "$@"
}

cd "$root"
show letterbox sample_data/pictures/street.jpg demo-output/street.bin
show normalize sample_data/pictures demo-output/batch.npy --preset torchvision --dtype f16
show voxelize sample_data/scan.pcd demo-output/scan.npz
show masks sample_data/annotations.json demo-output/masks/ --palette --overwrite
printf '\nThe results are in %s/demo-output, and the program is %s/bin/tensorprep.\n' "$root" "$build"
