#!/usr/bin/env bash
# Compares the built program with the real libraries at pinned versions, and prints a table.
# Usage: scripts/conformance.sh [--pytorch]   Real files are taken from $TENSORPREP_DATA, if set.
# --pytorch adds Ultralytics, torchvision, timm, transformers and mmcv. It needs micromamba, a few
# gigabytes, and four small downloads and one model from huggingface.co.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

export TENSORPREP=$build/bin/tensorprep
if [[ ! -x $TENSORPREP ]]; then
  install_build_packages
  build_project
fi
cd "$root"
python=$(python_environment tests/requirements.txt)/bin/python
"$python" -m pytest --quiet tests/conformance
newer_pillow=$cache/pillow-13.0.0-$(basename "${python%/bin/*}")
[[ -d $newer_pillow ]] || "$python" -m pip install --quiet --target "$newer_pillow" pillow==13.0.0
PYTHONPATH=$newer_pillow "$python" -m pytest --quiet tests/conformance/test_images.py -k 'pil- or torchvision or rf-detr'
[[ ${1:-} == --pytorch ]] || exit 0

specification=tests/conformance_pytorch/environment.txt
environment=$cache/pytorch-$(sha256sum <$specification | cut -c 1-12)
if [[ ! -e $environment/complete ]]; then
  command -v micromamba >/dev/null || { echo "--pytorch needs micromamba on the PATH." >&2 && exit 1; }
  micromamba create --yes --quiet --prefix "$environment" --override-channels --channel conda-forge --file $specification
  touch "$environment/complete"
fi
# Ultralytics reports usage unless it is told not to.
export YOLO_OFFLINE=true YOLO_CONFIG_DIR=$environment
"$environment/bin/python" -c "from ultralytics import settings; settings.update({'sync': False})" >/dev/null
"$environment/bin/python" -m pytest --quiet tests/conformance_pytorch
