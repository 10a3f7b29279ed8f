#!/usr/bin/env bash
# Usage: TENSORPREP_DATA=FOLDER scripts/benchmark.sh files|peers|scaling|python [PART...]
#   files    whole processes beside Python peers on all cores; needs 65 GB, or TENSORPREP_FEWER_CASES=10.
#            Prints the tables of docs/performance.md, and writes its chart to the build folder.
#   peers    library calls beside OpenCV, Pillow, spconv, PCL and pycocotools on one core.
#   scaling  how large runs grow; needs 21 GB.
#   python   the Python package beside the C++ engine and torchvision; needs micromamba.
# Files go to a new folder in $TMPDIR, or /dev/shm.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

case ${1:-} in
  files) script=file_to_file.py ;;
  peers) script=cpu_peers.py ;;
  scaling) script=scaling.py ;;
  python) script=python_package.py ;;
  *) sed -n '2,8s/^# //p' "$0" >&2 && exit 2 ;;
esac
TENSORPREP_DATA=$(realpath "${TENSORPREP_DATA:?must name the folder of real files}")
install_build_packages "${test_packages[@]}"
python=$(python_environment "$root/tests/requirements.txt")/bin/python
build_project -DTENSORPREP_TESTS=ON >&2

work=$(mktemp -d -p "${TMPDIR:-/dev/shm}")
trap 'rm -rf "$work"' EXIT
if [[ $1 == python ]]; then
  environment=$(pytorch_environment)
  python=$environment/bin/python
  install_wheel "$environment" "$work/site"
fi
cd "$work"
TENSORPREP_CHART=$build/file-to-file.svg TENSORPREP=$build/bin/tensorprep PYTHONPATH=$root/tests:$work/site "$python" "$root/tests/bench/$script" "${@:2}"
