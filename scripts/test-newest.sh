#!/usr/bin/env bash
# Builds tensorprep with conda-forge's newest GCC and libraries, and runs its tests. That shows what the next release
# of a distribution will break. The build has no CUDA, whose nvcc refuses the newest GCC, and no PLY or LAZ.
# Usage: scripts/test-newest.sh [CMAKE_ARGUMENT...]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages libspng-dev libstb-dev libtomlplusplus-dev pkg-config "${test_packages[@]}"
use_compiler_cache
python=$(python_environment "$root/tests/requirements.txt")/bin/python
build=$build-newest
prefix=$build/environment
# Every run starts afresh, or the libraries would not stay the newest.
rm -rf "$build"
create_from_conda_forge --prefix "$prefix" gxx cmake ninja cli11 fast_float fmt gmock gtest isa-l libarchive libdeflate \
  libhwy libjpeg-turbo liblzf libpng libtiff libwebp-base nettle nlohmann_json simdjson tbb-devel yaml-cpp zlib
# libspng, stb and toml++ are the system's. They are linked in, since this compiler searches only the environment.
ln -s /usr/include/{spng.h,toml++} "$prefix/include"
ln -s /usr/lib/"$(uname -m)"-linux-gnu/lib{spng,stb,tomlplusplus}.so* "$prefix/lib"

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
# The environment's C++ runtime must come before the system's older one, also in Python, which loads one for NumPy.
export LD_LIBRARY_PATH=$prefix/lib
"$prefix/bin/cmake" -S "$root" -B "$build" -G Ninja "-DCMAKE_PREFIX_PATH=$prefix" "-DCMAKE_CXX_COMPILER=$prefix/bin/g++" \
  -DTENSORPREP_CUDA=OFF -DTENSORPREP_MODULES=OFF -DTENSORPREP_TESTS=ON -DTENSORPREP_PYTHON_MODULE=ON \
  "-DTENSORPREP_PYTHON=$python" "-DCMAKE_BUILD_RPATH=$prefix/lib" "$@"
"$prefix/bin/cmake" --build "$build" --parallel "$(nproc)" -- -k 0
# The tests of installing and packaging are about the system's libraries.
"$prefix/bin/ctest" --test-dir "$build" --output-on-failure --parallel "$(nproc)" --exclude-regex test_install
