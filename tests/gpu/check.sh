#!/usr/bin/env bash
# The entry point of the bundle that scripts/gpu-check.sh builds. It needs a driver, and no network.
# Usage: check.sh [LOG_FOLDER [STEP...]]   Steps: tests commands example memcheck racecheck benchmarks
# The steps `files`, `labels`, `scaling`, `python` and `loaders` run only if named. They are those of scripts/benchmark.sh, with the
# parts that $TENSORPREP_PARTS names and the peers in python3. So does `wheel`, which tests the Python package on the GPU.
# So does `fills`, which needs pytest, Pillow and OpenCV, and compares the GPU's polygons with theirs.
# `wheel`, `python` and `loaders` need the wheel, pytest, PyTorch and torchvision in python3.
set -uo pipefail

bundle=$(dirname "$(realpath "$0")")
logs=${1:-$(mktemp -d)}
steps=${*:2}
mkdir -p "$logs"
logs=$(realpath "$logs")
export TENSORPREP_REQUIRE_GPU=1
[[ -z ${TENSORPREP_PHOTOS:-} ]] || TENSORPREP_PHOTOS=$(realpath "$TENSORPREP_PHOTOS")
rows=()
status=0

ours() { LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$@"; }
wanted() { [[ -z $steps || " $steps " == *" $1 "* ]]; }

# step NAME TITLE PATTERN COMMAND...: PATTERN picks the line of the log that goes into the table.
step() {
  local log=$logs/$1.log title=$2 pattern=$3 verdict=passed
  wanted "$1" || return 0
  # The table comes last, so this is all that shows where a check that is cut off had got to.
  echo "$1 starts after $SECONDS s" >&2
  if ! ours "${@:4}" >"$log" 2>&1; then
    verdict=FAILED status=1
    tail -n 25 "$log"
  fi
  rows+=("$(printf '%-44s %s: %s' "$title" $verdict "$(grep -oE "$pattern" "$log" | tail -n 1)")")
}

sanitize() {
  if ! command -v compute-sanitizer >/dev/null; then
    rows+=("$(printf '%-44s skipped: compute-sanitizer is not installed' "compute-sanitizer $1")")
    return
  fi
  # The runtime tests fill the GPU's memory and count its free bytes, which the tool disturbs.
  step "$1" "compute-sanitizer $1" '[0-9]+ (errors|hazards displayed.*)$' env TENSORPREP_FEWER_CASES="$2" \
    compute-sanitizer --tool "$1" --error-exitcode 1 "$bundle/bin/tensorprep_tests" --gtest_filter='*/CUDA:-*Runtime*:*Capture.Other*'
}

print_benchmarks() {
  awk -F '\t' '
    FILENAME ~ /peers/ { peer_names[$1] = peer_names[$1] "\t" $2; peer_time[$1, $2] = $3; next }
    NF != 3 { next }
    $1 ~ /^copy/ { copy = $3 / $2; printf "%-46s %9.0f GB/s, read plus written\n", $1, copy / 1000; next }
    {
      printf "%-46s %9.4f us an item", $1, $2
      if ($3 > 0) printf ", %.0f%% of copy", 100 * $3 / $2 / copy
      count = split(peer_names[$1], names, "\t")
      for (i = 2; i <= count; i++) printf ", %.1fx %s (%.1f us)", peer_time[$1, names[i]] / $2, names[i], peer_time[$1, names[i]]
      print ""
    }' "$logs/peers.log" "$logs/benchmarks.log"
}

data=()
[[ -d $bundle/data ]] && data=("$bundle/data")
step tests "Parity tests, CUDA and this CPU's SIMD" '[0-9]+ tests?\.$' "$bundle/bin/tensorprep_tests" --gtest_filter='Parity*'
step commands "Files from --device cpu and cuda" '^[0-9]+ of .*' "$bundle/device_parity.sh" "$bundle/bin/tensorprep" "$bundle/sample_data" "${data[@]}"
# shellcheck disable=SC2317 # Called by step.
examples() {
  "$bundle/bin/example_on_gpu" | grep -Fx 'padding 0.447, red 1.3070, 2 pillars, 196 cells' &&
    "$bundle/bin/example_regions_on_gpu" | grep "^4 rows equal the CPU's; cut short: ."
}
step example "The examples, through the shared library" '^4 rows.*' examples
[[ " $steps " != *" wheel "* ]] || step wheel "The Python package on the GPU" '^[0-9]+ passed.*' \
  env TENSORPREP="$bundle/bin/tensorprep" python3 -m pytest --quiet "$bundle/tests/python/test_cuda.py"
[[ " $steps " != *" fills "* ]] || step fills "Polygons beside Pillow and OpenCV" '^[0-9]+ passed.*' \
  env TENSORPREP="$bundle/bin/tensorprep" TENSORPREP_DATA="$bundle/data" TENSORPREP_DEVICE=cuda \
  python3 -m pytest --quiet "$bundle/tests/conformance/test_fills.py"
sanitize memcheck 4
sanitize racecheck 20
step benchmarks "Kernel benchmarks" '^$' "$bundle/bin/tensorprep_gpu_bench" "$bundle/data"
if wanted benchmarks; then
  python3 "$bundle/tests/bench/gpu_peers.py" "$bundle/data" >"$logs/peers.log" 2>"$logs/peer_errors.txt" ||
    rows+=("$(printf '%-44s incomplete: %s' Peers "$(tail -n 1 "$logs/peer_errors.txt")")")
fi

# whole_runs STEP SCRIPT
whole_runs() {
  [[ " $steps " == *" $1 "* ]] || return 0
  local parts work
  read -ra parts <<<"${TENSORPREP_PARTS:-}"
  work=$(mktemp -d -p "${TMPDIR:-/dev/shm}")
  (cd "$work" && TENSORPREP=$bundle/bin/tensorprep TENSORPREP_DATA=$bundle/data TENSORPREP_CHART=$logs/file-to-file.svg \
    PYTHONPATH=$bundle/tests${PYTHONPATH:+:$PYTHONPATH} ours python3 "$bundle/tests/bench/$2" "${parts[@]}") | tee "$logs/$1.md" || status=1
  rm -rf "$work"
}
whole_runs files file_to_file.py
whole_runs labels label_formats.py
whole_runs scaling scaling.py
whole_runs python python_package.py
whole_runs loaders loaders.py

nvidia-smi --query-gpu=name,driver_version --format=csv,noheader
printf '%s\n' "${rows[@]}"
wanted benchmarks && print_benchmarks
echo "Logs are in $logs"
exit $status
