#!/usr/bin/env bash
# Submits a tensorprep command as a Slurm job array, and a merge that runs when every task has ended.
# Usage: slurm-array.sh SHARDS OUTPUT_FOLDER [SBATCH_OPTION...] -- COMMAND INPUT... [FLAG...]
#   slurm-array.sh 64 /data/tensors --cpus-per-task=16 --gres=gpu:1 -- letterbox /data/photos --dtype f16
# SHARDS may be 64%8, to run eight at a time. It cannot exceed the cluster's MaxArraySize, which is 1001 by default.
# The program is $TENSORPREP, or tensorprep on the PATH. Prints the array's job id and then the merge's.
# It first checks the inputs and the folder. Set TENSORPREP_SKIP_CHECK=1 if only the tasks will be able to see them.
set -euo pipefail

usage() {
  sed -n '3,7s/^# //p' "$0" >&2
  exit 2
}

refuse() {
  echo "slurm-array.sh: $1" >&2
  exit 2
}

[[ ${1:-} =~ ^([1-9][0-9]*)(%[1-9][0-9]*)?$ && -n ${2:-} && $2 != -* ]] || usage
shards=${BASH_REMATCH[1]} at_a_time=${BASH_REMATCH[2]} folder=${2%/}/
shift 2

task_options=()
merge_options=()
while (($# > 0)) && [[ $1 != -- ]]; do
  option=("$1")
  shift
  if (($# > 0)) && [[ $1 != -* ]]; then
    option+=("$1")
    shift
  fi
  task_options+=("${option[@]}")
  # The merge needs the same account and queue, but none of the tasks' hardware. Memory for each of a task's
  # many cores would be too little for the merge's one.
  case ${option[0]} in
    --gres* | --gpu* | -G* | --*-per-gpu* | --tres-*) ;;
    --cpus-per-task* | -c* | --mincpus* | --mem-per-cpu* | --exclusive* | --dependency* | -d*) ;;
    *) merge_options+=("${option[@]}") ;;
  esac
done
(($# >= 3)) || usage
job=$2
shift 2

program=$(command -v "${TENSORPREP:-tensorprep}") || refuse "tensorprep not found; set TENSORPREP"
program=$(realpath "$program")
"$program" "$job" --print-config "$@" >/dev/null

# A dry run of an empty share lists the inputs and compares the folder's settings, as every task will, but converts
# nothing. This machine need not have the tasks' GPU, so the last flag before any -- chooses the CPU.
check_run() {
  local flags=()
  while (($# > 0)) && [[ $1 != -- ]]; do
    flags+=("$1")
    shift
  done
  "$program" "$job" --output "$folder" --resume "${flags[@]}" --dry-run --shard 0/16777216 --quiet --device cpu "$@" \
    </dev/null >/dev/null && mkdir -p "$folder" || return
  [[ -w $folder ]] || refuse "$folder is not writable"
}
[[ -n ${TENSORPREP_SKIP_CHECK:-} ]] || check_run "$@" || refuse "every task would fail, so nothing was submitted"

# Arguments reach the job as arguments, never as text for a shell to read. Every task resumes, so a
# requeued one goes on where it stopped.
array=$(
  sbatch --parsable --job-name=tensorprep --requeue "${task_options[@]}" --array="0-$((shards - 1))$at_a_time" \
    /dev/stdin "$program" "$job" "$folder" "$shards" "$@" <<'SCRIPT'
#!/bin/bash
exec "$1" "$2" --output "$3" --shard "$SLURM_ARRAY_TASK_ID/$4" --resume "${@:5}"
SCRIPT
) || {
  echo "slurm-array.sh: if sbatch calls the array invalid, compare SHARDS with MaxArraySize in: scontrol show config" >&2
  exit 1
}
echo "${array%%;*}"

# sbatch also takes the tasks' hardware from the environment.
unset "${!SBATCH_GRES@}" "${!SBATCH_GPU@}" "${!SBATCH_TRES@}" SBATCH_{CPUS_PER_GPU,MEM_PER_GPU,MEM_PER_CPU,EXCLUSIVE}
# After any end, not only success: the merge is what names a shard that failed.
sbatch --parsable --job-name=tensorprep-merge "${merge_options[@]}" --dependency="afterany:${array%%;*}" \
  /dev/stdin "$program" "$shards" "$folder" <<'SCRIPT' | cut -d ';' -f 1
#!/bin/bash
exec "$1" merge --shards "$2" -- "$3"
SCRIPT
