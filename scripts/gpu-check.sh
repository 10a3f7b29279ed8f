#!/usr/bin/env bash
# Builds a folder that can be copied to any machine with an NVIDIA driver, where its check.sh runs the
# parity tests, compute-sanitizer and the kernel benchmarks. Runs it here too, if there is a GPU.
# Usage: scripts/gpu-check.sh [CMAKE_ARGUMENT...]   Real files are taken from $TENSORPREP_DATA, if set.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_build_packages "${test_packages[@]}"
build_project -DTENSORPREP_TESTS=ON "$@"
if [[ ! -x $build/bin/tensorprep_gpu_bench ]]; then
  echo "This build has no CUDA: nvcc was not found." >&2
  exit 1
fi

bundle=$build/gpu-bundle
rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib/tensorprep}
for program in tensorprep tensorprep_tests tensorprep_gpu_bench tensorprep_engine_bench tensorprep_ceiling example_on_gpu example_regions_on_gpu; do strip -o "$bundle/bin/$program" "$build/bin/$program"; done
# The modules for PLY and LAZ stay behind, since no check reads those, and PCL's libraries are large.
cp "$build"/lib/tensorprep/{archive,stb,tiff,webp}.so "$bundle/lib/tensorprep"
# All but the C library's own parts, which belong to the machine that runs them.
ldd "$bundle"/bin/* "$bundle"/lib/tensorprep/* | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so/ { print $3 }' | sort -u |
  xargs cp --dereference --target-directory "$bundle/lib"
cp -r "$root"/tests/gpu/*.sh "$root/sample_data" "$bundle"
(cd "$root" && cp --parents pyproject.toml tests/conftest.py tests/conformance/test_fills.py tests/{bench,python,support}/*.py tests/bench/requirements.txt "$bundle")
[[ -z ${TENSORPREP_DATA:-} ]] || cp -r --no-preserve=mode "$TENSORPREP_DATA" "$bundle/data"

if nvidia-smi --list-gpus >/dev/null 2>&1; then
  exec "$bundle/check.sh"
fi
echo "There is no GPU here. Copy $bundle to a machine with one, and run its check.sh."
