#!/usr/bin/env bash
# Submits a tensorprep command as a Slurm job array, and a merge that runs when every task has ended.
# Usage: slurm-array.sh SHARDS OUTPUT_FOLDER [SBATCH_OPTION...] -- COMMAND INPUT... [FLAG...]
#   slurm-array.sh 64 /data/tensors --cpus-per-task=16 --gres=gpu:1 -- letterbox /data/photos --dtype f16
# SHARDS may be 64%8, to run eight at a time. The program is $TENSORPREP, or tensorprep on the PATH.
# Prints the array's job id and then the merge's.
set -euo pipefail

usage() {
  sed -n '3,6s/^# //p' "$0" >&2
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
  # The merge needs the same account and queue, but none of the tasks' hardware.
  case ${option[0]} in
    --gres* | --gpu* | -G* | --*-per-gpu* | --cpus-per-task* | -c* | --exclusive* | --dependency* | -d*) ;;
    *) merge_options+=("${option[@]}") ;;
  esac
done
(($# >= 3)) || usage
job=$2
shift 2

program=$(command -v "${TENSORPREP:-tensorprep}") || { echo "slurm-array.sh: tensorprep not found; set TENSORPREP" >&2 && exit 2; }
program=$(realpath "$program")
"$program" "$job" --print-config "$@" >/dev/null

# Arguments reach the job as arguments, never as text for a shell to read. Every task resumes, so a
# requeued one goes on where it stopped.
array=$(
  sbatch --parsable --job-name=tensorprep --requeue "${task_options[@]}" --array="0-$((shards - 1))$at_a_time" \
    /dev/stdin "$program" "$job" "$folder" "$shards" "$@" <<'SCRIPT'
#!/bin/bash
exec "$1" "$2" --output "$3" --shard "$SLURM_ARRAY_TASK_ID/$4" --resume "${@:5}"
SCRIPT
)
echo "${array%%;*}"

# After any end, not only success: the merge is what names a shard that failed.
sbatch --parsable --job-name=tensorprep-merge "${merge_options[@]}" --dependency="afterany:${array%%;*}" \
  /dev/stdin "$program" "$shards" "$folder" <<'SCRIPT' | cut -d ';' -f 1
#!/bin/bash
exec "$1" merge --shards "$2" -- "$3"
SCRIPT
