"""Runs afl-fuzz until it ends by itself, for the benchmarks that need more than a timed trial."""
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from .fuzzers import AflSp
from .meters import afl_stats, first_written
from .programs import Program
from .shell import Environment, Word, run
from .site import Site


@dataclass(frozen=True)
class Outcome:
    seconds: float
    user_seconds: float  # Leaves out the kernel, and so the file system.
    peak_mb: float  # Of the largest process.
    first_crash: float | None
    instances: list[dict[str, str]]  # Each one's fuzzer_stats.


def fuzz(site: Site, program: Program, flags: Sequence[Word], *, seed: int = 1,
         cores: Sequence[int] = (), env: Environment | None = None) -> Outcome:
    launch = AflSp().prepare(site, program)
    fuzzer, *arguments = launch.command(seed)
    with tempfile.TemporaryDirectory(dir=site.results) as name, site.core_to_ourselves():
        folder, began = Path(name), time.time()
        run(*site.pinned(*cores), "time", "-f", "%e %U %M", "-o", "cost", fuzzer, *flags,
            *arguments, cwd=folder, env={**launch.env, **(env or {})})
        seconds, user_seconds, kilobytes = map(float, (folder / "cost").read_text().split())
        return Outcome(seconds, user_seconds, kilobytes / 1024,
                       first_written(folder.glob("out/*/crashes/id:*"), began),
                       [afl_stats(x.parent) for x in folder.glob("out/*/fuzzer_stats")])
