#!/usr/bin/env bash
# Fuzzes our parsers with libFuzzer under AddressSanitizer and UndefinedBehaviorSanitizer, one at a time and with at
# most 2 GB of memory. An input that breaks one belongs in tests/fuzz/cases.
# Usage: scripts/fuzz.sh [SECONDS_EACH [PARSER...]]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

all=(bmp boxes calibration cityscapes coco frames gif jpeg labelme labelpng las manifest model names npy npz nuscenes panoptic pcd png pnm
  safetensors scan sweeps tar tiff webp yaml yolo)
build=$build-fuzz
build_sanitized -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link
python=$(python_environment "$root/tests/requirements.txt")/bin/python
mkdir -p "$build/corpus"
cd "$build/corpus"
TENSORPREP=$build/bin/tensorprep PYTHONPATH=$root/tests "$python" "$root/tests/fuzz/make_seeds.py" "${all[@]}"

parsers=("${@:2}")
((${#parsers[@]} > 0)) || parsers=("${all[@]}")
echo "Logs and failing inputs go to $build/corpus"
status=0
for parser in "${parsers[@]}"; do
  verdict=passed
  TENSORPREP_PARSER=$parser "$build/bin/tensorprep_fuzzer" -max_total_time="${1:-300}" -max_len=4096 -timeout=10 \
    -rss_limit_mb=2048 -artifact_prefix="$parser-" "$parser" 2>"$parser.log" || verdict=FAILED status=1
  echo "$parser: $verdict: $(tail -n 1 "$parser.log")"
done
exit $status
