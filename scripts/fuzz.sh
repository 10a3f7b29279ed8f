#!/usr/bin/env bash
# Fuzzes our parsers with libFuzzer under AddressSanitizer and UndefinedBehaviorSanitizer.
# Usage: scripts/fuzz.sh [SECONDS_EACH [PARSER...]]   An input that breaks one belongs in tests/fuzz/cases.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

build=$build-fuzz
build_sanitized -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link
python=$(python_environment "$root/tests/requirements.txt")/bin/python
mkdir -p "$build/corpus"
cd "$build/corpus"
TENSORPREP=$build/bin/tensorprep PYTHONPATH=$root/tests "$python" "$root/tests/fuzz/make_seeds.py"

parsers=("${@:2}")
((${#parsers[@]} > 0)) || parsers=(coco jpeg manifest npy npz pcd pnm safetensors)
echo "Logs and failing inputs go to $build/corpus"
# shellcheck disable=SC2016
printf '%s\n' "${parsers[@]}" | xargs -P "$(nproc)" -n 1 bash -c '
  TENSORPREP_PARSER=$2 "$0" -max_total_time="$1" -max_len=4096 -timeout=10 -artifact_prefix="$2-" "$2" 2>"$2.log" && verdict=passed
  echo "$2: ${verdict:-FAILED}: $(tail -n 1 "$2.log")"
  [[ ${verdict:-} ]]' "$build/bin/tensorprep_fuzzer" "${1:-300}"
