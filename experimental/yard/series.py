"""A set of interleaved trials that can be stopped, continued, added to or partly redone."""
import argparse
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Callable, Iterable, Iterator, Protocol, Sequence, TypeVar

from . import fuzzers, record
from .programs import Program
from .record import Record
from .shell import Failure, locked, say
from .site import Site
from .trial import SAMPLE_TIMES, Trial, perform

# By program name and fuzzer name; a pair without trials gives an empty list.
Results = dict[tuple[str, str], list[Record]]


class Kept(Protocol):
    def folder(self, site: Site) -> Path:
        ...


AnyTrial = TypeVar("AnyTrial", bound=Kept)


def add_options(parser: argparse.ArgumentParser, *, seconds: int, trials: int,
                fuzzer_names: Sequence[str] = (), programs: Iterable[str] = ()) -> None:
    add = parser.add_argument
    add("--seconds", type=int, default=seconds, help=f"length of a trial (default: {seconds})")
    add("--trials", type=int, default=trials, help=f"trials of each kind (default: {trials})")
    if fuzzer_names:
        add("--fuzzers", nargs="+", default=list(fuzzer_names), metavar="NAME",
            help=f"afl-sp:SETTING sets feedbacks or a mode (default: {' '.join(fuzzer_names)})")
    if names := list(programs):
        add("--programs", nargs="+", default=names, choices=names, metavar="NAME",
            help=f"default: {' '.join(names)}")
    add("--redo", nargs="+", default=[], metavar="FUZZER", help="discard these fuzzers' trials")
    add("--report-only", action="store_true", help="report on the finished trials; run none")


def pairs(programs: Iterable[Program], names: Iterable[str]) -> list[tuple[Program, str]]:
    return [(program, name) for program in programs for name in names]


def finished(site: Site, trial: Trial) -> Record | None:
    """A longer trial will do too, if it was sampled at this one's length."""
    longer = SAMPLE_TIMES if trial.seconds in SAMPLE_TIMES else ()
    for seconds in (trial.seconds, *(x for x in longer if x > trial.seconds)):
        if found := record.load(replace(trial, seconds=seconds).folder(site)):
            return found
    return None


def obtain(site: Site, trial: Trial) -> Record:
    if found := finished(site, trial):
        return found
    done = perform(site, trial)
    crash = "" if done.first_crash is None else f", first crash at {done.first_crash:.1f} s"
    say(f"{trial.program.name} {trial.fuzzer.name} #{trial.number}: {done.exec_rate:,.0f} exec/s, "
        f"mean length {done.mean_length:.0f}{crash}")
    return done


def claimed(site: Site, trials: Iterable[AnyTrial]) -> Iterator[AnyTrial]:
    """Holds each trial's lock while the caller has it, so that commands can share a series.

    A trial that another command is running is left until last.
    """
    waiting = [(trial, False) for trial in trials]
    for trial, wait in waiting:
        with locked(trial.folder(site).with_suffix(".lock"), wait=wait) as held:
            if held:
                yield trial
            else:
                waiting.append((trial, True))


def run(site: Site, options: argparse.Namespace, wanted: Sequence[tuple[Program, str]], *,
        until_crash: bool = False, seconds: int = 0,
        score: Callable[[Site, Program, Record], object] | None = None) -> Results:
    """Each pair has its first trial before any has its second, so drift touches all alike."""
    trials = [Trial(program, fuzzers.named(name), seconds or options.seconds, number, until_crash)
              for number in range(1, options.trials + 1) for program, name in wanted]
    trials = [x for x in trials if x.fuzzer.can_run(x.program)]
    if not trials:
        raise Failure("there is no trial to run: libfuzzer can run only harnesses")
    for trial in trials:
        if trial.fuzzer.name in options.redo:
            shutil.rmtree(trial.folder(site), ignore_errors=True)

    # Scoring overlaps the next trial, unless the two would share a core.
    with ThreadPoolExecutor(1) as scorer:
        scores = []
        for trial in trials if options.report_only else claimed(site, trials):
            done = finished(site, trial) if options.report_only else obtain(site, trial)
            if done and score:
                scores.append(scorer.submit(score, site, trial.program, done))
                if not site.has_spare_core():
                    scores[-1].result()
        for future in scores:
            future.result()

    results: Results = {(program.name, name): [] for program, name in wanted}
    for trial in trials:
        if done := finished(site, trial):
            results[trial.program.name, trial.fuzzer.name].append(done)
    return results


def branches(records: Iterable[Record], seconds: int) -> list[int]:
    return [count for x in records if (count := x.branches_at(seconds)) is not None]


def crash_times(records: Iterable[Record], limit: int) -> list[float]:
    """Infinite for a trial that found none in time."""
    return [math.inf if x.first_crash is None or x.first_crash > limit else x.first_crash
            for x in records]
