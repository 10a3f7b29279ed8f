# shellcheck shell=bash
# Shared by the scripts beside it: where things are, and how packages get installed.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
build=${TENSORPREP_BUILD:-$root/build}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tensorprep

build_packages=(g++ cmake ninja-build pkg-config libarchive-dev libcli11-dev libdeflate-dev libfast-float-dev
  libfmt-dev libhwy-dev libisal-dev libjpeg-dev liblzf-dev libsimdjson-dev libspng-dev libstb-dev libtbb-dev
  libtiff-dev libtomlplusplus-dev libwebp-dev libyaml-cpp-dev nettle-dev nlohmann-json3-dev zlib1g-dev)
test_packages=(dpkg-dev ffmpeg file groff-base libgmock-dev libgtest-dev libpng-dev mount parallel python3-dev time valgrind)
# shellcheck disable=SC2034 # The scripts that source this one use it.
lint_packages=(clang-format-14 clang-tidy-14 clang-tidy-22 git shellcheck)
module_packages=(libpcl-dev)

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "There is no sudo here. Run this as root, and then start again: $*" >&2
    return 1
  fi
}

# Lists the files of the current repository that git does not ignore, and that match the arguments.
files() { git ls-files --cached --others --exclude-standard "$@"; }

install_packages() {
  local package missing=()
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Install the equivalents of these; docs/install.md says what they are: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing: ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Debian has no laz-perf. Without micromamba, or if the download fails, the build goes on without LAZ.
install_laz_perf() {
  local folder=$cache/laz-perf-3.4.0
  [[ -z ${LAZPERF_ROOT:-} ]] || return 0
  if [[ ! -e $folder/complete ]]; then
    command -v micromamba >/dev/null && create_from_conda_forge --prefix "$folder" --no-deps laz-perf=3.4.0 || return 0
    touch "$folder/complete"
  fi
  export LAZPERF_ROOT=$folder
}

# Leaves out PCL and laz-perf, and so PLY and LAZ, if TENSORPREP_SMALL is set.
install_build_packages() {
  [[ -z ${TENSORPREP_SMALL:-} ]] || module_packages=()
  install_packages "${build_packages[@]}" "${module_packages[@]}" "$@"
  [[ -n ${TENSORPREP_SMALL:-} ]] || install_laz_perf
}

# The wheel is a second build of the same files, which then costs next to nothing.
use_compiler_cache() {
  install_packages ccache
  command -v ccache >/dev/null || return 0
  # pip would call the same compiler g++, and the cache goes by its name.
  export CXX=${CXX:-c++} CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache CCACHE_DEPEND=1
}

# Arguments go to CMake. The generator is left alone in a folder that has one.
build_project() {
  local modules=ON
  [[ -z ${TENSORPREP_SMALL:-} ]] || modules=OFF
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build" -DTENSORPREP_MODULES=$modules "$@"
  cmake --build "$build" --parallel "$(nproc)"
}

build_sanitized() {
  install_packages "${build_packages[@]}" "${test_packages[@]}" clang-22 libclang-rt-22-dev
  local python
  python=$(python_environment "$root/tests/requirements.txt")/bin/python
  build_project -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=None -DTENSORPREP_SANITIZE=ON -DTENSORPREP_TESTS=ON \
    -DTENSORPREP_CUDA=OFF -DTENSORPREP_MODULES=OFF "-DTENSORPREP_PYTHON=$python" "$@"
}

# Prints the folder of a Python environment with the packages of a requirements file.
python_environment() {
  local folder
  command -v python3 >/dev/null || install_packages python3
  folder=$cache/python-$( (python3 --version && cat "$1") | sha256sum | cut -c 1-12)
  if [[ ! -e $folder/complete ]]; then
    install_packages python3 python3-venv
    echo "Installing the Python packages of $1 into $folder" >&2
    python3 -m venv --clear "$folder" && "$folder/bin/pip" install --quiet --requirement "$1" >&2 || return
    touch "$folder/complete"
  fi
  echo "$folder"
}

create_from_conda_forge() {
  command -v micromamba >/dev/null || { echo "This needs micromamba on the PATH." >&2 && return 1; }
  micromamba create --yes --quiet --override-channels --channel conda-forge "$@" >&2
}

# conda_environment NAME PACKAGE...: prints the folder of an environment with those packages of conda-forge.
conda_environment() {
  local folder
  folder=$cache/$1-$(sha256sum <<<"${*:2}" | cut -c 1-12)
  if [[ ! -e $folder/complete ]]; then
    create_from_conda_forge --prefix "$folder" "${@:2}" || return
    touch "$folder/complete"
  fi
  echo "$folder"
}

# Prints the folder of an environment with PyTorch and the libraries that build on it.
pytorch_specification=$root/tests/conformance_pytorch/environment.txt
pytorch_environment() {
  local folder
  folder=$cache/pytorch-$(sha256sum <"$pytorch_specification" | cut -c 1-12)
  if [[ ! -e $folder/complete ]]; then
    create_from_conda_forge --prefix "$folder" --file "$pytorch_specification" || return
    touch "$folder/complete"
  fi
  echo "$folder"
}

# install_wheel ENVIRONMENT FOLDER [CMAKE_ARGUMENT...]: builds the wheel for that environment's Python, and unpacks it.
install_wheel() {
  local wheel
  wheel=$(PATH=$1/bin:$PATH "$root/scripts/wheel.sh" "${@:3}")
  "$1/bin/python" -m pip install --quiet --no-deps --target "$2" "$wheel" >&2
}
