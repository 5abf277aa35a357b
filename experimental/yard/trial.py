"""Runs one fuzzer on one program for a fixed time, sampling it from outside."""
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from .fuzzers import Fuzzer, Launch
from .meters import Meters, afl_stats, first_written, machine, memory_mb
from .programs import Program
from .record import STATE, Record, Sample
from .shell import Failure, environment
from .site import Site

# The same for every fuzzer. AFL++ insists on the first two.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "abort_on_error=1:symbolize=0:detect_leaks=0:malloc_context_size=0:"
                    "allocator_may_return_null=1",
    "UBSAN_OPTIONS": "abort_on_error=1:symbolize=0:halt_on_error=1"}
SAMPLE_TIMES = (2, 5, 15, 30, 60, 120, 180, 240, *range(300, 1800, 300),
                *(1800 * 2 ** n for n in range(10)))


@dataclass(frozen=True)
class Trial:
    program: Program
    fuzzer: Fuzzer
    seconds: int
    number: int  # From 1; also the random seed.
    until_crash: bool = False

    def folder(self, site: Site) -> Path:
        return (site.results / "trials" / self.program.name / self.fuzzer.name /
                f"{self.number}-{self.seconds}s")


def ends_within(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    """Popen.wait polls, which would delay each restart."""
    if process.poll() is None:
        handle = os.pidfd_open(process.pid)
        select.select([handle], [], [], seconds)
        os.close(handle)
    return process.poll() is not None


class Run:
    """A fuzzer's process. One that ends at a crash or a hang is started again on its corpus."""

    def __init__(self, site: Site, trial: Trial, launch: Launch, scratch: Path) -> None:
        self.site, self.trial, self.launch = site, trial, launch
        self.folder = trial.folder(site)
        self.meters = Meters(scratch)
        self.env = environment({**launch.env, **self.meters.start(), "AFL_TMPDIR": str(scratch),
                                "TMPDIR": str(scratch),
                                **(SANITIZER_OPTIONS if trial.program.asan else {}),
                                **({"AFL_BENCH_UNTIL_CRASH": "1"} if trial.until_crash else {})})
        self.restarts = 0
        self.harvested: set[str] = set()
        self.began = time.time()
        self.process = self.start()

    def start(self) -> "subprocess.Popen[bytes]":
        command = self.launch.command(self.trial.number + 1000 * self.restarts)
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen([*self.site.pinned(), *command], cwd=self.folder, env=self.env,
                                    stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                    process_group=0)

    def first_crash(self) -> float | None:
        return first_written(self.folder.glob(self.trial.fuzzer.crashes), self.began)

    def go_on_until(self, seconds: float) -> bool:
        """Returns False if the trial reached its crash before that."""
        while (left := self.began + seconds - time.time()) > 0:
            if not ends_within(self.process, left):
                break
            if self.trial.until_crash and self.first_crash() is not None:
                return False
            if not (self.trial.fuzzer.ends_at_a_fault and self.meters.executions_and_bytes()[0]):
                log = (self.folder / "log").read_text(errors="replace")
                raise Failure(f"the fuzzer ended early in {self.folder}:\n{log[-2000:]}")
            self.restarts += 1
            self.process = self.start()
        return True

    def harvest(self, snapshot: Path) -> None:
        """Links new corpus files, since libFuzzer deletes those that it improves on."""
        snapshot.mkdir(parents=True)
        with suppress(FileNotFoundError):
            for entry in os.scandir(self.folder / self.trial.fuzzer.corpus):
                if entry.name not in self.harvested and not entry.name.startswith("."):
                    with suppress(FileNotFoundError):
                        os.link(entry.path, snapshot / str(len(self.harvested)))
                        self.harvested.add(entry.name)

    def stop(self) -> None:
        if self.launch.is_sandboxed and self.process.poll() is None:
            pid = self.process.pid
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                os.kill(int(child), signal.SIGINT)
        elif self.launch.has_workers and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        else:
            self.process.send_signal(signal.SIGINT)
        if not ends_within(self.process, 20):
            self.process.kill()
            self.process.wait()


def observe(running: Run, record: Record) -> None:
    length = running.trial.seconds
    for seconds in (*(x for x in SAMPLE_TIMES if x < length), length):
        reached = running.go_on_until(seconds)
        record.seconds = time.time() - running.began
        sample = Sample(seconds if reached else record.seconds,
                        *running.meters.executions_and_bytes(), *memory_mb(running.process.pid))
        sample.pairs, sample.runs = running.meters.pairs_and_runs()
        record.samples.append(sample)
        with suppress(FileNotFoundError):
            shutil.copyfile(record.folder / STATE, record.state_copy(seconds))
        running.harvest(record.snapshot(sample))
        if not reached:
            break
    record.tally = running.meters.tally()
    record.first_crash = running.first_crash()
    record.restarts = running.restarts


def perform(site: Site, trial: Trial) -> Record:
    launch = trial.fuzzer.prepare(site, trial.program)
    folder = trial.folder(site)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with site.core_to_ourselves(), tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        record = Record(folder, launch.version, time.strftime("%FT%T"), site.core,
                        machine=machine())
        running = Run(site, trial, launch, Path(scratch))
        record.began = running.began
        try:
            observe(running, record)
        finally:
            running.stop()

    if trial.program.arguments is None:
        executions = record.samples[-1].executions
        record.mean_length = record.samples[-1].bytes / max(executions, 1)
    else:
        executions = int(afl_stats(folder / "out/default")["execs_done"])
        record.mean_length = mean(x.stat().st_size for x in folder.glob("snapshots/*/*"))
    record.exec_rate = executions / record.seconds
    record.save()
    return record
