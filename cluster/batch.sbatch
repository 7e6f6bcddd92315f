#!/bin/bash
# One shard of `warpfx batch` for each task of a Slurm array. See docs/batch.md.
#
#   sbatch --array=1-8 cluster/batch.sbatch 8 --out-dir wet dry --preset hall
#
# The first argument is the number of shards, and the rest go to `warpfx batch` as they are. It is
# not taken from the array's size, so that --array=3 runs the third shard again. Set WARPFX if
# warpfx is not on the nodes' PATH. Options given to sbatch override those below.
#
#SBATCH --job-name=warpfx
#SBATCH --output=warpfx-%A-%a.log
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=4
#SBATCH --requeue
set -eu

if [[ ! ${SLURM_ARRAY_TASK_ID:-} || ! ${1:-} =~ ^[0-9]+$ ]]; then
    echo "usage: sbatch --array=1-N batch.sbatch N ARGUMENTS_OF_WARPFX_BATCH..." >&2
    exit 2
fi

# With exec, Slurm's SIGTERM reaches warpfx itself. It uses every GPU that Slurm lets it see.
exec "${WARPFX:-warpfx}" batch --shard "$SLURM_ARRAY_TASK_ID/$1" \
    --threads "${SLURM_CPUS_PER_TASK:-1}" "${@:2}"
