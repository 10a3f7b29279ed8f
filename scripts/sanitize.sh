#!/usr/bin/env bash
# Runs the tests under AddressSanitizer and UndefinedBehaviorSanitizer. Their build has no CUDA or PCL,
# so this also tests the smallest build.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

build=$build-sanitize
build_sanitized
# Those left out compare large inputs with plain loops, which takes minutes here, or emulate vectors.
TENSORPREP_FEWER_CASES=20 ctest --test-dir "$build" --output-on-failure --parallel "$(nproc)" \
  --exclude-regex 'AtFullSize|NothingCaps|HundredsOf|InOneCell|RepeatsGive|EMU128'
