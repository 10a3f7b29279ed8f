#!/usr/bin/env bash
# Usage: TENSORPREP_DATA=FOLDER scripts/benchmark.sh files|labels|peers|scaling|python|loaders [PART...]
#   files    whole processes beside Python peers on all cores; needs 40 GB, or TENSORPREP_FEWER_CASES=10.
#            Prints the tables of docs/performance.md, and writes its chart to the build folder.
#   labels   masks from each format of labels, beside a script of its own tool on one core.
#   peers    library calls beside OpenCV, Pillow, spconv, PCL and pycocotools on one core.
#   scaling  how large runs grow; needs 21 GB.
#   python   the Python package beside the C++ engine and torchvision; needs micromamba.
#   loaders  JPEG files to batches on a GPU, beside DALI, CV-CUDA and PyTorch's loaders; installs them.
# $TENSORPREP_PHOTOS names a folder of at least 128 JPEG photographs for `files` and `loaders`.
# Files go to a new folder in $TMPDIR, or /dev/shm.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

case ${1:-} in
  files) script=file_to_file.py ;;
  labels) script=label_formats.py ;;
  peers) script=cpu_peers.py ;;
  scaling) script=scaling.py ;;
  python) script=python_package.py ;;
  loaders) script=loaders.py ;;
  *) sed -n '2,11s/^# //p' "$0" >&2 && exit 2 ;;
esac
TENSORPREP_DATA=$(realpath "${TENSORPREP_DATA:?must name the folder of real files}")
[[ -z ${TENSORPREP_PHOTOS:-} ]] || TENSORPREP_PHOTOS=$(realpath "$TENSORPREP_PHOTOS")
install_build_packages "${test_packages[@]}"
python=$(python_environment "$root/tests/requirements.txt")/bin/python
build_project -DTENSORPREP_TESTS=ON >&2

work=$(mktemp -d -p "${TMPDIR:-/dev/shm}")
trap 'rm -rf "$work"' EXIT
environment=
[[ $1 != python ]] || environment=$(pytorch_environment)
[[ $1 != loaders ]] || environment=$(python_environment "$root/tests/bench/requirements.txt")
if [[ -n $environment ]]; then
  python=$environment/bin/python
  install_wheel "$environment" "$work/site"
fi
cd "$work"
TENSORPREP_CHART=$build/file-to-file.svg TENSORPREP=$build/bin/tensorprep PYTHONPATH=$root/tests:$work/site "$python" "$root/tests/bench/$script" "${@:2}"
