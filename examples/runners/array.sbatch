#!/usr/bin/env bash
#SBATCH --array=1-4
#SBATCH --gpus=1
#SBATCH --time=30
# usage: sbatch array.sbatch FOLDER [TEST...]
set -euo pipefail

mkdir -p "$1"
exec xesync litmus run "${@:2}" --device level_zero:gpu --all-devices \
    --shard "$SLURM_ARRAY_TASK_ID/4" --format json --output "$1/$SLURM_ARRAY_TASK_ID.json"
