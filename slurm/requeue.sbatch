#!/bin/bash
# Like run.sbatch, for a job that may exceed its time limit. The job stops before the limit, is
# requeued, and resumes from its checkpoint until it is done:
#
#   sbatch -n 64 -t 4:00:00 slurm/requeue.sbatch build/faro sort in -o out --checkpoint saved
#
# FARO_MARGIN is how many seconds before the limit it stops (default 120). To make it stop and
# requeue sooner: scancel --batch --signal=USR1 JOB
#SBATCH --job-name=faro
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@30
set -eu

if [[ " $*" != *" --checkpoint"* ]]; then
  echo "requeue.sbatch needs a job with --checkpoint DIR, on storage that all nodes share" >&2
  exit 2
fi

# One element of an array has the id of the whole array, and must be named by its index.
job_id=$SLURM_JOB_ID
if [[ ${SLURM_ARRAY_JOB_ID:-} == "$job_id" ]]; then job_id+=_$SLURM_ARRAY_TASK_ID; fi

limit_option=()
end_time=${SLURM_JOB_END_TIME:-$(SLURM_TIME_FORMAT=%s squeue --noheader --job "$job_id" --format %e || true)}
if [[ $end_time =~ ^[0-9]+$ ]]; then
  remaining_seconds=$((end_time - $(date +%s) - ${FARO_MARGIN:-120}))
  limit_option=(--time-limit "$((remaining_seconds > 0 ? remaining_seconds : 0))")
fi

# With --kill-on-bad-exit, srun could kill a rank that was about to exit with 75, and hide that status.
case ${FARO_LAUNCHER:-mpirun} in
  mpirun) launcher=(mpirun ${SLURM_NTASKS:+-np "$SLURM_NTASKS"}) ;;
  srun) launcher=(srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit=0 --wait=30 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}") ;;
  *) echo "FARO_LAUNCHER must be mpirun or srun" >&2 && exit 2 ;;
esac

"${launcher[@]}" "$@" "${limit_option[@]}" &
launcher_pid=$!
trap 'interrupted=true; kill -USR1 "$launcher_pid"' USR1
interrupted=true
while $interrupted; do
  interrupted=false
  status=0
  wait "$launcher_pid" || status=$?
done

if ((status == 75)); then scontrol requeue "$job_id"; fi
exit "$status"
