#!/bin/bash
# Imputes one file with a GPU for each rank. It runs impute.sbatch, which must stay beside this file.
#
#   sbatch [-n gpus -c threads -t time -p partition ...] gpu.sbatch INPUT OUTPUT [kinfill options]
#
#SBATCH --job-name=kinfill
#SBATCH --ntasks=1
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

if (($# < 2)) || [[ $1 == -* || $2 == -* ]]; then
  echo "usage: sbatch gpu.sbatch INPUT OUTPUT [kinfill options]" >&2
  exit 2
fi
# Slurm runs a copy of this script, but remembers where the original is.
jobs=$(scontrol show job "$SLURM_JOB_ID" | sed -n '/^ *Command=/{s|^ *Command=\(.*\)gpu\.sbatch.*|\1|p;q}')
exec bash "${jobs}impute.sbatch" "$@" --device cuda
