#!/bin/bash
# Imputes one file across nodes, and requeues itself at the time limit until it is done.
#
#   sbatch [-N nodes -n ranks -c threads -t time ...] impute.sbatch INPUT OUTPUT [kinfill options]
#
#SBATCH --job-name=kinfill
#SBATCH --nodes=2
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail

if (($# < 2)) || [[ $1 == -* || $2 == -* ]]; then
  echo "usage: sbatch impute.sbatch INPUT OUTPUT [kinfill options]" >&2
  exit 2
fi
if ! command -v kinfill >/dev/null; then
  echo "kinfill is not on PATH; add its folder, then submit again" >&2
  exit 2
fi
output=$2

saved_work() { cat -- "$output".kinfill/journal-* 2>/dev/null | cksum; }

nothing=$(cksum </dev/null)
before=$(saved_work)
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit=1 \
  --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" kinfill impute "$@"
status=$?

# 75 is a stop with a checkpoint. Above 128 a rank was killed, perhaps by srun as the others stopped.
# For a rank killed for lack of memory srun gives 1, as kinfill does when it fails; but only a run
# that was killed leaves its owner file behind.
if ((status == 1)) && [[ -e $output.kinfill/owner ]]; then status=137; fi
((status == 75 || status > 128)) || exit "$status"
after=$(saved_work)
if [[ $after == "$before" || $after == "$nothing" ]]; then
  advice="ask for more time or more ranks"
  ((status == 75)) || advice="a rank was killed by signal $((status - 128)); was it out of memory?"
  echo "kinfill: giving up, as this attempt made no progress; $advice" >&2
  exit 1
fi
# One task of an array has the array's own number, which would requeue every task.
job=$SLURM_JOB_ID
[[ -z ${SLURM_ARRAY_JOB_ID:-} ]] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
echo "kinfill: requeueing job $job to go on from its checkpoint" >&2
scontrol requeue "$job"
