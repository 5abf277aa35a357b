"""A campaign on a patched program, and the CI jobs that go on from it after a regression."""
import json
import math
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Iterator

from . import builds, regressions
from .fuzzers import Fuzzer
from .programs import Program
from .regressions import Bug, Regression
from .shell import Failure, Word, environment, locked, say
from .site import Site
from .trial import SANITIZER_OPTIONS, ends_within

PLAIN, CHANGED = "afl-sp", "afl-sp:changed"
SECONDS_BETWEEN_LOOKS = 0.25
CACHE_SEED = 1000  # No trial's, or that trial might only repeat the campaign.


@contextmanager
def fuzzing(site: Site, program: Program, target: Path, folder: Path,
            *flags: Word) -> Iterator[tuple["subprocess.Popen[bytes]", float]]:
    """Gives the process, which writes to folder/out, and when it began. No finding ends it."""
    command = [*site.pinned(), site.checkout / "afl-fuzz", "--ci", "--fail-on", "none", *flags,
               "-i", site.seeds(program), "-o", "out", "--", target]
    with site.core_to_ourselves(), tempfile.TemporaryDirectory(dir="/dev/shm") as scratch, \
            (folder / "log").open("wb") as log:
        env = environment({**SANITIZER_OPTIONS, "AFL_NO_AFFINITY": "1", "AFL_TMPDIR": scratch,
                           "TMPDIR": scratch})
        began = time.time()
        process = subprocess.Popen([str(x) for x in command], cwd=folder, env=env, stdout=log,
                                   stderr=log, stdin=subprocess.DEVNULL, process_group=0)
        try:
            yield process, began
        finally:
            process.send_signal(signal.SIGINT)
            if not ends_within(process, 20):
                process.kill()
                process.wait()


def check_fuzzed(process: "subprocess.Popen[bytes]", folder: Path) -> None:
    if process.wait():
        log = (folder / "log").read_text(errors="replace")
        raise Failure(f"afl-fuzz ended with {process.returncode} in {folder}:\n{log[-2000:]}")


def cache_folder(site: Site, program: Program, seconds: int) -> Path:
    """It holds the campaign, and the trials that began from it."""
    return site.results / "cached" / f"{program.name}-{seconds}s"


def campaign(site: Site, program: Program, seconds: int) -> Path:
    """It is kept when afl-sp changes, as a CI system's cache is."""
    folder = cache_folder(site, program, seconds) / "campaign"

    def make() -> None:
        target = regressions.build(site, program).target
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "version").write_text(site.commit())
        say(f"fuzzing {program.name} with all its patches for {seconds} s")
        with fuzzing(site, program, target, folder, "-V", seconds, "-s", CACHE_SEED) as (fuzz, _):
            check_fuzzed(fuzz, folder)

    with locked(folder.with_suffix(".lock")):
        builds.refresh(folder, "done", make)
    return folder


@dataclass(frozen=True)
class Outcome:
    version: str
    seconds: float = math.inf
    fault: str = ""
    file: str = ""


@dataclass(frozen=True)
class Job:
    bug: Bug
    side: str
    cache_seconds: int
    seconds: int
    number: int  # From 1; also the random seed.

    def folder(self, site: Site) -> Path:
        return (cache_folder(site, self.bug.program, self.cache_seconds) / self.bug.name /
                self.side / f"{self.number}-{self.seconds}s")

    def outcome(self, site: Site) -> Outcome | None:
        kept = self.folder(site) / "outcome.json"
        return Outcome(**json.loads(kept.read_text())) if kept.exists() else None


class Watch:
    """Judges each crash that a job adds to those of its cache, oldest first."""

    def __init__(self, regression: Regression, folder: Path) -> None:
        self.regression, self.folder = regression, folder
        self.judged = set(folder.glob(Fuzzer.crashes))
        self.found: tuple[Path, str] | None = None

    def look(self) -> bool:
        """Returns whether the bug has been found."""
        fresh = set(self.folder.glob(Fuzzer.crashes)) - self.judged
        self.judged |= fresh
        for file in sorted(fresh):  # The names begin with rising numbers.
            if not self.found and (fault := self.regression.fault_of(file)):
                self.found = file, f"{fault.kind} in `{fault.function}`"
        return bool(self.found)


def perform(site: Site, job: Job) -> Outcome:
    program, folder = job.bug.program, job.folder(site)
    cached = campaign(site, program, job.cache_seconds)
    regression = regressions.regression(site, job.bug)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(cached / "out", folder / "out", symlinks=True)
    watch, outcome = Watch(regression, folder), Outcome(site.commit())
    aim: list[Word] = ["--changed", regression.diff] if job.side == CHANGED else []
    with fuzzing(site, program, regression.regressed.target, folder, "-V", job.seconds,
                 "-s", job.number, *aim) as (fuzz, began):
        while not ends_within(fuzz, SECONDS_BETWEEN_LOOKS):
            # On the fuzzer's own core, judging would slow it down.
            if site.has_spare_core() and watch.look():
                break
    watch.look()
    if watch.found:
        file, fault = watch.found
        outcome = Outcome(outcome.version, file.stat().st_mtime - began, fault, file.name)
        shutil.copy(file, folder / "crash")
    else:
        check_fuzzed(fuzz, folder)
    for shelf in ("queue", "crashes", "hangs"):  # Mostly the cache's, and large.
        shutil.rmtree(folder / "out/default" / shelf, ignore_errors=True)
    (folder / "outcome.json").write_text(json.dumps(asdict(outcome)))
    return outcome
