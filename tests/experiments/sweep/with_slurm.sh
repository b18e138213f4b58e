#!/usr/bin/env bash
# Run a command beside a one-node Slurm that listens on loopback only, then stop it.
# Needs root and Debian's slurmctld, slurmd, slurm-client and munge.
set -euo pipefail

dir=$(mktemp -d)
chmod 755 "$dir"
host=$(hostname -s)
export SLURM_CONF=$dir/slurm.conf
cat > "$SLURM_CONF" <<CONF
ClusterName=loopback
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$dir/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=main Nodes=ALL Default=YES
CONF

daemons=()
trap 'kill "${daemons[@]}"; wait; rm -r "$dir"' EXIT
mungekey --create --keyfile "$dir/munge.key"
munged --foreground --force --key-file "$dir/munge.key" --socket "$dir/munge.socket" \
    --pid-file "$dir/munged.pid" --seed-file "$dir/munge.seed" > "$dir/log" 2>&1 &
daemons+=($!)
for daemon in slurmctld slurmd; do
    sleep 1
    "$daemon" -D >> "$dir/log" 2>&1 &
    daemons+=($!)
done
timeout 60 sh -c 'until sinfo --noheader --format %t | grep -qx idle; do sleep 1; done' || { cat "$dir/log"; exit 1; }
"$@"
