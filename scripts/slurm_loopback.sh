#!/usr/bin/env bash
# A real Slurm of one node, on loopback, for the tests of `wheelrig sweep --executor slurm`.
# Needs root, and Debian's or Ubuntu's slurm-wlm and munge. It touches nothing outside FOLDER.
#
#   export SLURM_CONF=$(scripts/slurm_loopback.sh start [FOLDER])
#   scripts/slurm_loopback.sh stop [FOLDER]
#
# A job in the partition `urgent` pre-empts those in `normal` at once, and those in `graceful` after a warning.
# The node's one GPU is a name only.
set -euo pipefail
folder=${2:-/tmp/wheelrig-slurm}
export SLURM_CONF=$folder/slurm.conf

# Slurm listens where the host's name points. If that is not loopback, its daemons get a host name of their own.
address=$(getent ahostsv4 "$(hostname)" | awk '{print $1; exit}') || true
on_loopback=()
if [[ $address != 127.* ]]; then
    address=127.0.0.1
    on_loopback=(unshare --uts sh -c 'hostname localhost && exec "$@"' sh)
fi

configure() {
    cat >"$SLURM_CONF" <<EOF
ClusterName=wheelrig-loopback
SlurmctldHost=localhost($address)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$folder/munge.socket,cred_expire=5
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
GresTypes=gpu
NodeName=localhost NodeAddr=$address CPUs=2 RealMemory=8000 Gres=gpu:1
PartitionName=normal Nodes=localhost Default=YES PriorityTier=1
PartitionName=graceful Nodes=localhost PriorityTier=1 GraceTime=30
PartitionName=urgent Nodes=localhost PriorityTier=2 PreemptMode=OFF
EOF
    echo "Name=gpu File=/dev/null" >"$folder/gres.conf"
}

start() {
    stop
    rm -rf "$folder/state" "$folder/spool"
    mkdir -p "$folder/state" "$folder/spool"
    configure
    mungekey --create --force --keyfile="$folder/munge.key"
    munged --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munged.pid" \
        --log-file="$folder/munged.log" --seed-file="$folder/munged.seed"
    "${on_loopback[@]}" slurmctld
    "${on_loopback[@]}" slurmd -N localhost
    for _ in $(seq 60); do
        [ "$(sinfo --noheader --partition=normal --format=%t)" = idle ] && return
        sleep 0.5
    done
    echo "Slurm did not start; see the logs in $folder" >&2
    return 1
}

stop() {
    [ -f "$folder/slurmctld.pid" ] && { scancel --me || true; }
    for daemon in slurmd slurmctld munged; do
        pid=$(cat "$folder/$daemon.pid" 2>/dev/null) || continue
        # After a restart of the machine, the number may be another program's.
        if [ "$(cat "/proc/$pid/comm" 2>/dev/null)" = $daemon ]; then
            kill "$pid"
            while grep -qsE '^State:\s+[^Z[:space:]]' "/proc/$pid/status"; do sleep 0.1; done
        fi
        rm -f "$folder/$daemon.pid"
    done
}

case ${1:-} in
start) start >&2; echo "$SLURM_CONF" ;;
stop) stop ;;
*) echo "usage: $0 start|stop [FOLDER]" >&2 && exit 2 ;;
esac
