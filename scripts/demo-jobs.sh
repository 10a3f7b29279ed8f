#!/usr/bin/env bash
# Runs the four jobs on sample_data, and draws each result.
# Usage: scripts/demo-jobs.sh PROGRAM OUTPUT_FOLDER
set -euo pipefail

program=$(realpath "$1")
mkdir -p "$2"
ln -sfn "$(realpath "$(dirname "$0")/../sample_data")" "$2/sample_data"
cd "$2"

show() {
  printf '\n$ tensorprep %s\n' "$*"
  "$program" "$@"
}

show letterbox sample_data/pictures/street.jpg street.bin
show preview street.bin previews/letterbox.png
show normalize sample_data/pictures batch.npy --preset torchvision --dtype f16
show preview batch.npy previews/normalize.png
show voxelize sample_data/scan.pcd scan.npz
show preview scan.npz previews/voxelize.png
show masks sample_data/annotations.json masks/ --overwrite
show preview masks/street.png previews/masks.png
show masks sample_data/annotations.json targets.npz --mode targets
show preview targets.npz previews/targets.png
show inspect scan.npz
show match sample_data/pictures/park.jpg batch.npy
