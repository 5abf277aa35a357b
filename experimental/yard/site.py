"""Where and how a benchmark runs: the options that all of them take."""
import argparse
import os
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from . import builds, sources
from .programs import Program
from .shell import ROOT, commit_of, locked


@dataclass(frozen=True)
class Site:
    work: Path  # Sources, and the builds that do not depend on afl-sp.
    results: Path  # Trials, reports and afl-sp's builds.
    checkout: Path
    core: int
    lock: Path
    earlier: Path | None = None  # Another built afl-sp, to compare with.

    def peer_build(self, program: Program, tools: builds.Toolchain) -> Path:
        return builds.build(program, tools, self.work, self.work / "builds")

    def our_build(self, program: Program, tools: builds.Toolchain | None = None) -> Path:
        return builds.build(program, tools or builds.afl_sp(self.checkout), self.work,
                            self.results / "builds")

    def seeds(self, program: Program) -> Path:
        if program.source and not program.seeds.is_absolute():
            return sources.fetch(self.work, program.source) / program.seeds
        return program.seeds

    def commit(self, checkout: Path | None = None) -> str:
        return commit_of(checkout or self.checkout)

    def step_aside(self) -> None:
        """Moves this process, and so its builds and scoring, off the fuzzers' core if it can."""
        if others := os.sched_getaffinity(0) - {self.core}:
            os.sched_setaffinity(0, others)

    def has_spare_core(self) -> bool:
        return self.core not in os.sched_getaffinity(0)

    def pinned(self, *more_cores: int) -> list[str]:
        return ["taskset", "-c", ",".join(map(str, (self.core, *more_cores)))]

    @contextmanager
    def core_to_ourselves(self) -> Iterator[None]:
        with locked(self.lock):
            yield
        time.sleep(0.1)  # The lock is not fair: let a waiter in before we ask again.


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("where to run").add_argument
    add("--work", type=Path, default=ROOT / "build" / "bench",
        help="for sources and the peers' builds (default: build/bench)")
    add("--results", type=Path, help="for trials and reports (default: WORK/results)")
    add("--checkout", type=Path, default=ROOT, help="the built afl-sp to measure (default: this)")
    add("--earlier", type=Path, metavar="CHECKOUT",
        help="another built afl-sp, which runs as the fuzzer `earlier`")
    add("--core", type=int, default=max(os.sched_getaffinity(0)),
        help="the core for the fuzzers (default: the last)")
    add("--lock", type=Path, help="held during each trial (default: one for each core, in WORK)")


def from_options(options: argparse.Namespace) -> Site:
    work = options.work.resolve()
    return Site(work, (options.results or work / "results").resolve(), options.checkout.resolve(),
                options.core, options.lock or work / f"core{options.core}.lock",
                options.earlier and options.earlier.resolve())
