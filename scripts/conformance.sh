#!/usr/bin/env bash
# Compares the built program with the real libraries at pinned versions, and prints a table.
# Usage: scripts/conformance.sh [--pytorch [CMAKE_ARGUMENT...]]   Real files are taken from $TENSORPREP_DATA, if set.
# --pytorch adds Ultralytics, torchvision, timm, transformers, mmcv, SAM, SAM 2, CLIP, RF-DETR, PaddleOCR and
# Keras, and builds a wheel to try beside them. It needs micromamba, a few gigabytes, and a few models from huggingface.co.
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

environment=$(pytorch_environment)
# Only these libraries' preprocessing runs, so they come without their dependencies, which ask for other versions.
extra=tests/conformance_pytorch/extra
extras=$cache/extras-$(cat "$pytorch_specification" ${extra}_conda.txt ${extra}_pypi.txt | sha256sum | cut -c 1-12)
if [[ ! -e $extras/complete ]]; then
  rm -rf "$extras"
  create_from_conda_forge --prefix "$extras" --no-deps --file ${extra}_conda.txt
  # SAM 2 is packaged for another version of Python, though its transforms run on any.
  mv "$extras"/lib/python*/site-packages/sam2 "$extras"
  "$environment/bin/python" -m pip install --quiet --no-deps --target "$extras" --requirement ${extra}_pypi.txt
  touch "$extras/complete"
fi
site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
install_wheel "$environment" "$site" "${@:2}"
export PYTHONPATH=$site:$extras KERAS_BACKEND=torch KERAS_HOME=$extras/keras-settings
# Ultralytics reports usage unless it is told not to.
export YOLO_OFFLINE=true YOLO_CONFIG_DIR=$environment
"$environment/bin/python" -c "from ultralytics import settings; settings.update({'sync': False})" >/dev/null
"$environment/bin/python" -m pytest --quiet tests/conformance_pytorch
