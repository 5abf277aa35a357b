#!/usr/bin/python3
"""Runs fuzz.sbatch on a one-node Slurm of its own, and kills a worker.

Needs Debian's slurmctld, slurmd, slurm-client, munge and iproute2, and a built checkout.
"""
import os
import signal
import tempfile
from pathlib import Path

from rig import (HERE, Snapshot, counter, daemon, enter_private_machine, expect, expect_synced,
                 lay_out_image, run, succeeds, wait_for)

WORKERS = 2
SECONDS = 8

CONFIGURATION = """\
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={root}/munge.socket,cred_expire=5
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=2
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs={workers} RealMemory=16384
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def check_array(root: Path) -> None:
    out = root / "out"
    job = run("sbatch", "--parsable", f"--array=0-{WORKERS - 1}", "--chdir", root,
              HERE / "fuzz.sbatch", "-i", root / "fuzz/seeds", "-o", out, "-V", SECONDS, "--",
              root / "fuzz/target").strip()
    victim = out / "worker-1"
    wait_for("worker-1 is fuzzing", lambda: counter(victim, "run_time") >= 2)
    os.kill(counter(victim, "fuzzer_pid"), signal.SIGKILL)
    snapshot = Snapshot(victim)
    wait_for("the array has ended", lambda: not run("squeue", "--noheader"))
    expect("the killed task was requeued once",
           "Restarts=1" in run("scontrol", "show", "job", f"{job}_1"))
    expect("every task completed",
           run("squeue", "--noheader", "--states=all", "--format=%T") == "COMPLETED\n" * WORKERS)
    snapshot.expect_continued(SECONDS)
    expect_synced(out, WORKERS)


def main() -> None:
    enter_private_machine()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        lay_out_image(root)
        (root / "slurm.conf").write_text(CONFIGURATION.format(root=root, workers=WORKERS))
        os.environ["SLURM_CONF"] = str(root / "slurm.conf")
        os.environ["PATH"] += ":/usr/sbin"
        print(run("sbatch", "--version"), end="")
        run("mungekey", "--keyfile", root / "munge.key")
        files = [f"--{kind}-file={root}/munge.{kind}" for kind in ("key", "pid", "seed")]
        with daemon(root / "munged.log", "munged", "--foreground", "--force",
                    f"--socket={root}/munge.socket", *files):
            wait_for("munge is up", lambda: succeeds("munge", "-n", "-S", root / "munge.socket"))
            with daemon(root / "slurmctld.log", "slurmctld", "-D"), \
                    daemon(root / "slurmd.log", "slurmd", "-D"):
                wait_for("Slurm is up", lambda: succeeds("sinfo"))
                check_array(root)


if __name__ == "__main__":
    main()
