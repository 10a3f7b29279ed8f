#!/usr/bin/env bash
# Checks formatting and lints every language. Needs the build folder of scripts/test.sh.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages "${lint_packages[@]}"
tools=$(python_environment "$root/scripts/lint-requirements.txt")/bin
cd "$root"

scripts/check-style.sh
"$(conda_environment actionlint actionlint=1.7.12)/bin/actionlint"
files 'scripts/*.py' python/make_stubs.py python/_tensorprep_program.py | xargs "$tools/mypy"
# The built package has the stubs of the module and of the keywords beside these sources.
MYPYPATH=$build/python:python "$tools/mypy" --package tensorprep
# Two headers that give one name to different types would compile, and the linker would then mix their code.
files '*.hpp' '*.cuh' ':!*_inl.hpp' ':!tests' | xargs sed -nE 's/^(struct|class|enum class) (alignas\(\w+\) )?(\w+) [:{].*/\3/p' |
  sort | uniq -d | sed 's/$/ is defined in two headers/' | (! grep .)
# clang-tidy cannot parse this CUDA, so .cu files are compiled with warnings as errors instead.
# Each line of its input has a file, and any arguments for it.
tidy() { xargs -P "$(nproc)" -L 1 "clang-tidy-$1" -p "$build" --quiet --extra-arg=-Wno-error --extra-arg=-Wno-deprecated-declarations; }
# Most of its time goes into the same few headers, so the files of each of these folders are checked as one.
together='^(app|lib/(calls|codecs/(cloud|labels|tensor)|engine|inspect|recipes(/\w+)?|runs|sinks|sources|text))/\w+\.cpp$'
join_folders() {
  local file folder
  local -A lines
  while read -r file; do
    folder=$file
    if [[ $file =~ $together && $file != app/main.cpp ]] && ! grep -q foreach_target "$file"; then folder=${file%/*}; fi
    lines[$folder]+=${lines[$folder]:+ --extra-arg=--include=}$root/$file
  done
  printf '%s\n' "${lines[@]}"
}
unbuilt=()
[[ -e $build/lib/tensorprep/laz ]] || unbuilt=(':!lib/modules/laz.cpp')
# Version 22 is ten times as fast, but rejects the Boost that PCL's PCD reader includes.
files '*.cpp' "${unbuilt[@]}" | xargs grep -L pcl/io/pcd_io.h | join_folders | tidy 22
files '*.cpp' | xargs grep -l pcl/io/pcd_io.h | tidy 14
