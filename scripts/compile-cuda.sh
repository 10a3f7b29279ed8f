#!/usr/bin/env bash
# Checks that the CUDA files compile with another version of nvcc, which it takes from conda-forge.
# Usage: scripts/compile-cuda.sh [VERSION]   The default is 12.0, the oldest that tensorprep supports.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

version=${1:-12.0}
install_packages "${build_packages[@]}"
use_compiler_cache
cuda=$(conda_environment cuda "cuda-version=$version" cuda-nvcc-impl cuda-cccl cuda-cudart-dev cuda-cudart-static)
# NVTX's headers work with any toolkit, so one version of them serves all.
nvtx=$(conda_environment nvtx --no-deps cuda-nvtx-dev=12.4)

# Every stage of nvcc runs, down to the machine code of one GPU, but without the optimisers, which take most of its time.
build=$build-cuda-$version
cmake -S "$root" -B "$build" -G Ninja "-DCMAKE_CUDA_COMPILER=$cuda/bin/nvcc" -DCMAKE_CUDA_ARCHITECTURES=75-real \
  -DCMAKE_BUILD_TYPE=Debug "-DCMAKE_CUDA_FLAGS_DEBUG=-Xcicc=-O0 -Xptxas=-O0" \
  "-DCMAKE_CXX_FLAGS_DEBUG=-isystem $(echo "$nvtx"/targets/*/include)" -DTENSORPREP_PROGRAM=OFF -DTENSORPREP_WERROR=ON
# No other file of the library includes CUDA's headers, so the rest compiles the same with any toolkit.
ninja -C "$build" -t targets all | grep -oE '^kernels/.*(\.cu|/runtime/.*)\.o' | xargs ninja -C "$build" -j "$(nproc)" -k 0
