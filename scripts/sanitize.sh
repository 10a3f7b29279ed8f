#!/usr/bin/env bash
# Runs the tests under AddressSanitizer and UndefinedBehaviorSanitizer. Their build has no CUDA or PCL,
# so this also tests the smallest build. With `thread`, runs the engine's tests and every job under
# ThreadSanitizer instead, on the CPU and on the device that executes on the host.
# Usage: scripts/sanitize.sh [thread]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

build=$build-sanitize${1:+-$1}
build_sanitized "-DTENSORPREP_SANITIZE=${1:-ON}"
# Those left out compare large inputs with plain loops, which takes minutes here, or emulate vectors.
TENSORPREP_FEWER_CASES=20 ctest --test-dir "$build" --output-on-failure --parallel "$(nproc)" \
  --exclude-regex 'AtFullSize|NothingCaps|HundredsOf|InOneCell|CrowdedCells|HashLimit|RepeatsGive|EMU128'
