#!/usr/bin/env bash
# Starts a two-node Slurm cluster, runs a sharded job on it, kills and requeues one task, and compares
# the merged folder with a single process's. Exits 77, for skipped, without Slurm or the rights.
# Usage: cluster_test.sh PROGRAM
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

skip() {
  echo "Skipped: $1"
  exit 77
}

# Its own network keeps the daemons to themselves, and its own process tree ends them when it ends.
if [[ ${2:-} != --inside ]]; then
  ((EUID == 0)) || skip "only root can start the cluster"
  [[ -z ${TENSORPREP_INSTALL_SLURM:-} ]] || install_packages slurmctld slurmd slurm-client munge iproute2 procps
  command -v slurmctld >/dev/null || skip "Slurm is not installed; TENSORPREP_INSTALL_SLURM=1 installs it"
  isolate=(unshare --net --pid --fork --kill-child --mount-proc)
  "${isolate[@]}" true || skip "namespaces are not allowed here"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  chmod 755 "$work"
  "${isolate[@]}" "$0" "$(realpath "$1")" --inside "$work" || { tail -n 20 "$work"/*.{log,out} && exit 1; }
  exit 0
fi
export TENSORPREP=$1 SLURM_CONF=$3/slurm.conf
cd "$3"

wait_until() {
  for _ in {1..1200}; do
    "$@" && return
    sleep 0.05
  done
  echo "Timed out waiting for: $*"
  exit 1
}

start_cluster() {
  ip link set lo up
  # Slurm resolves no address at all on a machine that has only loopback.
  ip link add near type veth peer name far
  ip address add 192.0.2.1/24 dev near
  ip link set near up
  (umask 077 && head -c 1024 /dev/urandom >munge.key)
  munged --force --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" --pid-file "$PWD/munge.pid" \
    --log-file "$PWD/munge.log" --seed-file "$PWD/munge.seed"
  echo CgroupPlugin=cgroup/v1 >cgroup.conf
  cat >slurm.conf <<CONFIG
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
AuthInfo=socket=$PWD/munge.socket,cred_expire=5
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool-%n
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/%n.pid
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MaxArraySize=4
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
NodeName=node1 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=17001 CPUs=1
NodeName=node2 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=17002 CPUs=1
PartitionName=all Nodes=node1,node2 Default=YES State=UP
CONFIG
  slurmctld
  slurmd -N node1
  slurmd -N node2
  wait_until nodes_are_idle
}

nodes_are_idle() { [[ $(sinfo --noheader --states=idle --format=%D) == 2 ]]; }
shard_has_begun() { grep -qs '"ok"' "$output"/.tensorprep/manifest.1-of-4.*.journal; }
task_is_waiting() { [[ $(squeue --noheader --jobs "${array}_1" --format=%T) == PENDING ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

input="my \"photos\" \$HOME"
output="it's out"
mkdir "$input"
for number in {1000..2199}; do ln -s "$root/sample_data/pictures/street.jpg" "$input/$number.jpg"; done
command=(letterbox "$input" --size 32 --tensor-name "a 'b' c" -j 1)
"$TENSORPREP" "${command[@]}" -o whole

start_cluster
# One shard more than MaxArraySize is refused, and the 4 below are not.
{ "$root/scripts/slurm-array.sh" 5 "$output" -- "${command[@]}" 2>&1 || true; } | grep MaxArraySize
{ read -r array && read -r merge; } < <("$root/scripts/slurm-array.sh" 4 "$output" --time 5 "--comment=two words" -- "${command[@]}")
wait_until shard_has_begun
pkill -KILL -f -- '--shard 1/4'
scontrol requeue "${array}_1"
wait_until task_is_waiting
scontrol update "JobId=${array}_1" StartTime=now
wait_until queue_is_empty

grep 'done before' "slurm-${array}_1.out"
grep '4 shards merged, 1200 records, 0 failed' "slurm-$merge.out"
diff -r --exclude=.tensorprep whole "$output"
echo "The merged folder equals the single process's."
