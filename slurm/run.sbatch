#!/bin/bash
# Runs a Faro job with one rank per task:
#
#   sbatch -n 64 slurm/run.sbatch build/faro wordcount in -o out
#
# FARO_LAUNCHER=srun starts the ranks with srun instead of mpirun. SLURM_MPI_TYPE defaults to pmix.
#SBATCH --job-name=faro
set -eu

case ${FARO_LAUNCHER:-mpirun} in
  mpirun) exec mpirun ${SLURM_NTASKS:+-np "$SLURM_NTASKS"} "$@" ;;
  srun) exec srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" "$@" ;;
  *) echo "FARO_LAUNCHER must be mpirun or srun" >&2 && exit 2 ;;
esac
