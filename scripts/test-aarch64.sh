#!/usr/bin/env bash
# Cross-compiles tensorprep for 64-bit ARM, without CUDA, and tests it under QEMU. It needs Debian and root.
# Usage: scripts/test-aarch64.sh [CMAKE_ARGUMENT...]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages cmake g++-aarch64-linux-gnu mmdebstrap ninja-build pkg-config qemu-user
use_compiler_cache
python=$(python_environment "$root/tests/requirements.txt")/bin/python

# The ARM libraries are unpacked into a folder of their own, because some cannot be installed beside the host's.
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
libraries=$(printf '%s\n' "${build_packages[@]}" libc6-dev libgmock-dev libgtest-dev libpng-dev | grep -e '-dev$' | paste -s -d ,)
sysroot=$cache/aarch64-$(sha256sum <<<"$release $libraries" | cut -c 1-12)
if [[ ! -e $sysroot/complete ]]; then
  rm -rf "$sysroot"
  mmdebstrap --quiet --variant=extract --architectures=arm64 --include="$libraries" "$release" "$sysroot"
  # A link to an absolute path would lead out of that folder.
  find "$sysroot" -type l -lname '/*' -printf "$sysroot%l\0%p\0" | xargs -0 -n 2 ln -sfn
  touch "$sysroot/complete"
fi

# This CPU has SVE, so the tests also show that such a machine gets the NEON kernels.
export QEMU_CPU=max,pauth-impdef=on QEMU_LD_PREFIX=$sysroot
export PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$sysroot/usr/share/pkgconfig
build=$build-aarch64
cmake -S "$root" -B "$build" -G Ninja -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ "-DCMAKE_SYSROOT=$sysroot" -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64 \
  -DTENSORPREP_CUDA=OFF -DTENSORPREP_MODULES=OFF -DTENSORPREP_TESTS=ON "$@"
cmake --build "$build" --parallel "$(nproc)" --target tensorprep_cli tensorprep_tests

# The tests start the program by its path, so they get a script that starts it under QEMU.
printf '#!/bin/bash\nexec qemu-aarch64 %q "$@"\n' "$build/bin/tensorprep" >"$build/emulated"
chmod +x "$build/emulated"
TENSORPREP=$build/emulated "$python" -m pytest --quiet "$root/tests/golden" "$root/tests/cli/test_compatibility.py"
# Those left out compare large inputs with plain loops, which takes too long under emulation, or do not use NEON.
TENSORPREP_FEWER_CASES=20 qemu-aarch64 "$build/bin/tensorprep_tests" \
  --gtest_filter='-*AtFullSize*:*NothingCaps*:*HundredsOf*:*InOneCell*:*CrowdedCells*:*HashLimit*:*RepeatsGive*:*/EMU128:*/SCALAR:*/CUDA'
