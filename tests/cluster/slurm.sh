#!/bin/bash
# slurm.sh FOLDER: a one-node Slurm with two pretend GPUs, until standard input closes. It needs
# network, host name and process namespaces of its own, whose end also ends the daemons.
set -eu
folder=$1
cd "$folder"

ip link set lo up
ip address add 127.0.0.2/8 dev lo # names do not resolve with 127.0.0.1 alone
hostname localhost
mkdir state spool
ln -s /dev/null gpu0 # Slurm only asks that a GPU be a device
ln -s /dev/zero gpu1
echo "Name=gpu File=$folder/gpu[0-1]" >gres.conf
cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
JobCompType=jobcomp/filetxt
JobCompLoc=$folder/jobs.txt
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES State=UP
CONF
export SLURM_CONF=$folder/slurm.conf

mungekey --create --keyfile=key
munged --foreground --force --key-file=key --socket="$folder/munge" --pid-file=munged.pid \
    --seed-file=seed &
until [[ -S munge ]]; do sleep 0.02; done
slurmctld -D -c &
until ss --listening --tcp --numeric | grep -q :6817; do sleep 0.02; done
slurmd -D -N localhost &
echo started
cat >/dev/null
