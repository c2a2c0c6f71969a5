#!/bin/bash
# Imputes many files, one array task each. LIST names one input a line; each result takes its
# input's name in FOLDER. It runs impute.sbatch, which must stay beside this file.
#
#   sbatch --array=1-LINES array.sbatch LIST FOLDER [kinfill options]
#
#SBATCH --job-name=kinfill
#SBATCH --nodes=1
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

fail() {
  echo "kinfill: $1" >&2
  exit 2
}

(($# >= 2)) || fail "usage: sbatch --array=1-LINES array.sbatch LIST FOLDER [kinfill options]"
list=$1 folder=$2
shift 2
[[ -r $list ]] || fail "cannot read the list $list"
mapfile -t inputs < <(tr -d '\r' <"$list" | grep -v '^[[:space:]]*$')
task=${SLURM_ARRAY_TASK_ID:-0}
((task >= 1 && task <= ${#inputs[@]})) || fail "submit this list with --array=1-${#inputs[@]}"
input=${inputs[task - 1]}
namesakes=$(printf '%s\n' "${inputs[@]##*/}" | grep -cxF -- "${input##*/}")
((namesakes == 1)) || fail "several inputs in $list are called ${input##*/}, so their results would clash"

# Slurm runs a copy of this script, but remembers where the original is.
jobs=$(scontrol show job "${SLURM_ARRAY_JOB_ID}_$task" | sed -n 's|^ *Command=\(.*\)array\.sbatch.*|\1|p')
mkdir -p -- "$folder"
exec bash "${jobs}impute.sbatch" "$input" "$folder/${input##*/}" "$@"
