#!/usr/bin/env bash
# Compares the built program with the real libraries at pinned versions, and prints a table.
# Usage: scripts/conformance.sh [--pytorch]   Real files are taken from $TENSORPREP_DATA, if set.
# --pytorch adds Ultralytics, torchvision, timm, transformers, mmcv, SAM, SAM 2, CLIP, RF-DETR, PaddleOCR and
# Keras. It needs micromamba, a few gigabytes, and four small downloads and one model from huggingface.co.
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
slicer=$cache/slicer-$(cat tests/requirements.txt tests/conformance/extra_pypi.txt | sha256sum | cut -c 1-12)
[[ -d $slicer ]] || "$python" -m pip install --quiet --no-deps --target "$slicer" --requirement tests/conformance/extra_pypi.txt
PYTHONPATH=$slicer "$python" -m pytest --quiet tests/conformance
newer_pillow=$cache/pillow-13.0.0-$(basename "${python%/bin/*}")
[[ -d $newer_pillow ]] || "$python" -m pip install --quiet --target "$newer_pillow" pillow==13.0.0
PYTHONPATH=$newer_pillow "$python" -m pytest --quiet tests/conformance/test_images.py -k 'pil- or torchvision or rf-detr'
[[ ${1:-} == --pytorch ]] || exit 0

specification=tests/conformance_pytorch/environment.txt
environment=$cache/pytorch-$(sha256sum <$specification | cut -c 1-12)
create_from_conda_forge() {
  command -v micromamba >/dev/null || { echo "--pytorch needs micromamba on the PATH." >&2 && exit 1; }
  micromamba create --yes --quiet --override-channels --channel conda-forge "$@"
}
if [[ ! -e $environment/complete ]]; then
  create_from_conda_forge --prefix "$environment" --file $specification
  touch "$environment/complete"
fi
# Only these libraries' preprocessing runs, so they come without their dependencies, which ask for other versions.
extra=tests/conformance_pytorch/extra
extras=$cache/extras-$(cat $specification ${extra}_conda.txt ${extra}_pypi.txt | sha256sum | cut -c 1-12)
if [[ ! -e $extras/complete ]]; then
  rm -rf "$extras"
  create_from_conda_forge --prefix "$extras" --no-deps --file ${extra}_conda.txt
  # SAM 2 is packaged for another version of Python, though its transforms run on any.
  mv "$extras"/lib/python*/site-packages/sam2 "$extras"
  "$environment/bin/python" -m pip install --quiet --no-deps --target "$extras" --requirement ${extra}_pypi.txt
  touch "$extras/complete"
fi
export PYTHONPATH=$extras KERAS_BACKEND=torch KERAS_HOME=$extras/keras-settings
# Ultralytics reports usage unless it is told not to.
export YOLO_OFFLINE=true YOLO_CONFIG_DIR=$environment
"$environment/bin/python" -c "from ultralytics import settings; settings.update({'sync': False})" >/dev/null
"$environment/bin/python" -m pytest --quiet tests/conformance_pytorch
