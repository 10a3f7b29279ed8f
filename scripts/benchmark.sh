#!/usr/bin/env bash
# Measures the CPU back end: `peers` times it beside OpenCV, Pillow, spconv, PCL and pycocotools on one
# core; `scaling` measures large runs, and needs 21 GB of room. Files go to a new folder in $TMPDIR, or /dev/shm.
# Usage: TENSORPREP_DATA=FOLDER scripts/benchmark.sh peers|scaling [PART...]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

case ${1:-} in
  peers) script=cpu_peers.py ;;
  scaling) script=scaling.py ;;
  *) sed -n '2,4s/^# //p' "$0" >&2 && exit 2 ;;
esac
TENSORPREP_DATA=$(realpath "${TENSORPREP_DATA:?must name the folder of real files}")
install_build_packages libgtest-dev libgmock-dev libpng-dev time
python=$(python_environment "$root/tests/requirements.txt")/bin/python
build_project -DTENSORPREP_TESTS=ON >&2

work=$(mktemp -d -p "${TMPDIR:-/dev/shm}")
trap 'rm -rf "$work"' EXIT
cd "$work"
TENSORPREP=$build/bin/tensorprep PYTHONPATH=$root/tests "$python" "$root/tests/bench/$script" "${@:2}"
