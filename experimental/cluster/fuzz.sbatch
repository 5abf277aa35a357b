#!/usr/bin/env bash
# One afl-sp worker for each task of a Slurm job array:
#
#   sbatch --array=0-15 fuzz.sbatch -i seeds -o /shared/out -V 86400 -- ./target
#
# The arguments are afl-fuzz's. All paths must be the same on every node.
# The time below suits that -V, with an hour to start and to save. For another, or
# for a larger target, put --time or --mem before the script's name.
#
#SBATCH --job-name=afl-sp
#SBATCH --array=0-3
#SBATCH --cpus-per-task=1
#SBATCH --time=25:00:00
#SBATCH --mem=2G
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=afl-sp-%A-%a.log
set -u

# A requeued task goes on where it was, and Slurm chooses its CPU. The input file
# changes at every run, so it stays off the shared file system.
export AFL_AUTORESUME=1 AFL_NO_AFFINITY=1 AFL_TMPDIR=${AFL_TMPDIR:-${TMPDIR:-/tmp}}

# Slurm signals afl-fuzz too; this shell stays until that has saved its state.
trap 'ended_by_slurm=1' TERM
afl-sp-fuzz -S "worker-$SLURM_ARRAY_TASK_ID" "$@"
status=$?

# Slurm requeues after preemption and node failure, but not after the OOM killer.
if [ "$status" -gt 128 ] && [ -z "${ended_by_slurm-}" ] && [ "${SLURM_RESTART_COUNT:-0}" -lt 20 ]; then
    scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit "$status"
