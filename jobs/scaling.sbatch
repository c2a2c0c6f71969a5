#!/bin/bash
# A strong and a weak scaling study on 1, 2, 4, ... ranks, up to all that the job has. It writes
# FOLDER/scaling.tsv. The strong study has ROWS rows; the weak one has ROWS for each rank.
#
#   sbatch [-N nodes -n ranks -c threads] scaling.sbatch FOLDER [ROWS [COLUMNS]]
#
#SBATCH --job-name=kinfill-scaling
#SBATCH --nodes=2
#SBATCH --cpus-per-task=4
#SBATCH --time=02:00:00
set -euo pipefail

if (($# < 1)); then
  echo "usage: sbatch scaling.sbatch FOLDER [ROWS [COLUMNS]]" >&2
  exit 2
fi
folder=$1 rows=${2:-1000000} columns=${3:-16}
most=${SLURM_NTASKS:-$SLURM_JOB_NUM_NODES}
per_node=$(((most + SLURM_JOB_NUM_NODES - 1) / SLURM_JOB_NUM_NODES))
mkdir -p -- "$folder"
scratch=$(mktemp -d "$folder/scaling.XXXXXX")
trap 'rm -rf -- "$scratch"' EXIT

on_ranks() {
  srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit=1 --ntasks="$1" \
    --nodes=$((($1 + per_node - 1) / per_node)) --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    kinfill "${@:2}" --force --quiet
}

figure() { sed -n "s/^ *\"$1\": \([^,]*\),*$/\1/p" "$scratch/summary.json"; }

# measure STUDY RANKS ROWS
measure() {
  on_ranks "$2" generate "$scratch/in.h5" --rows "$3" --columns "$columns"
  on_ranks "$2" impute "$scratch/in.h5" "$scratch/out.h5" --summary "$scratch/summary.json"
  echo "$1 $2 $(figure threads) $3 $(figure total) $(figure pairs_examined) $(figure peak_memory_bytes)"
}

for study in strong weak; do
  for ((ranks = 1; ; ranks = 2 * ranks < most ? 2 * ranks : most)); do
    if [[ $study == strong ]]; then size=$rows; else size=$((rows * ranks)); fi
    measure "$study" "$ranks" "$size"
    ((ranks < most)) || break
  done
done | awk -v OFS='\t' '
  BEGIN { print "study", "ranks", "threads", "rows", "seconds", "pairs_examined", "peak_memory_bytes", "efficiency" }
  # A larger table needs more pairs for each row, so weak efficiency counts pairs, not rows.
  { rate = ($1 == "weak" ? $6 : 1) / $5 / $2; if ($2 == 1) first = rate }
  { $5 = sprintf("%.3f", $5); print $0, sprintf("%.2f", rate / first); fflush() }
' | tee "$folder/scaling.tsv"
