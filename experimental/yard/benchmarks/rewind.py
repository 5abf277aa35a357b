"""Programs with a plain main: what rewinding gains, and whether its results are a fresh run's."""
import argparse
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Sequence

from .. import report, series, stats
from ..meters import afl_stats
from ..programs import EMPTY_MAIN, JSONCPP, LIBPNG, NATIVE, READELF, WITH_MAIN, Program
from ..record import Record
from ..score import score
from ..shell import run
from ..site import Site

CORRIDOR = Program("corridor", (f"{NATIVE}/corridor.c",), arguments=())
GAMES = {"With `getchar()`": CORRIDOR,
         "With `read()`": replace(CORRIDOR, name="corridor-unbuffered", flags=("-DUNBUFFERED",)),
         "With `getchar()`; a wrong move leads back":
             replace(CORRIDOR, name="corridor-forgiving", flags=("-DFORGIVING",))}
BOTH_WAYS = ("afl-sp", "afl-sp:fork")
MINUTE = 60


@dataclass(frozen=True)
class Part:
    table: str
    trials: series.Results
    headline: Sequence[str] = ()


def rates(records: Sequence[Record]) -> list[float]:
    return [x.exec_rate for x in records]


def stabilities(records: Sequence[Record]) -> list[float]:
    return [float(afl_stats(x.folder / "out/default")["stability"].rstrip("%")) for x in records]


def against_peer(site: Site, options: argparse.Namespace, programs: list[Program],
                 heading: str) -> Part:
    results = series.run(site, options, series.pairs(programs, ("afl-sp", "afl++")))
    both = [(rates(results[x.name, "afl-sp"]), rates(results[x.name, "afl++"])) for x in programs]
    rows = [[name, *map(stats.spread, pair), stats.ratio(*pair)]
            for name, pair in zip(options.programs, both)]
    return Part(report.table([heading, "afl-sp", "AFL++", "Times"],
                             [*rows, ["Geometric mean", "", "", stats.mean_ratio(both)]]), results,
                [f"Executions per second on {len(both)} real programs with a plain `main`",
                 f"{stats.times(both)} times AFL++'s"])


def speed(site: Site, options: argparse.Namespace) -> Part:
    return against_peer(site, options, [WITH_MAIN[x] for x in options.programs], "exec/s")


def asan(site: Site, options: argparse.Namespace) -> Part:
    programs = [WITH_MAIN[x].with_asan() for x in options.programs]
    return replace(against_peer(site, options, programs, "exec/s under ASan"), headline=())


def harness(site: Site, options: argparse.Namespace) -> Part:
    twins = [(x.behind_main(), x) for x in (JSONCPP, LIBPNG)]
    results = series.run(site, options, [(x, "afl-sp") for twin in twins for x in twin])
    both = [(b.name, rates(results[a.name, "afl-sp"]), rates(results[b.name, "afl-sp"]))
            for a, b in twins]
    return Part(report.table(["exec/s", "Behind `main`", "As a harness", "Ratio"],
                             [[name, stats.spread(a), stats.spread(b), stats.ratio(a, b)]
                              for name, a, b in both]), results)


def obstacle(site: Site, options: argparse.Namespace) -> Part:
    """What the attempts at rewinding cost a program that cannot be rewound."""
    programs = {x.name: replace(x, name=f"{x.name}-thread", flags=(*x.flags, "-Dmain=wrapped_main"),
                                files=(*x.files, f"{NATIVE}/thread_first.c"))
                for x in (EMPTY_MAIN, READELF)}
    results = series.run(site, options, series.pairs(programs.values(), BOTH_WAYS))
    rows = []
    for name, program in programs.items():
        sides = [rates(results[program.name, x]) for x in BOTH_WAYS]
        rows.append([name, *map(stats.spread, sides), stats.ratio(*sides)])
    return Part(report.table(["exec/s with a thread", "Default", "`AFL_SP_REWIND=0`", "Ratio"],
                             rows), results)


def minute_trials(site: Site, options: argparse.Namespace, names: Sequence[str],
                  judge: Callable[[Site, Program, Record], object]) -> series.Results:
    programs = [WITH_MAIN[x] for x in options.programs]
    return series.run(site, options, series.pairs(programs, names), seconds=MINUTE, score=judge)


def branches(site: Site, options: argparse.Namespace) -> Part:
    results = minute_trials(site, options, BOTH_WAYS, score)
    rows = []
    for name in options.programs:
        sides = [results[name, x] for x in BOTH_WAYS]
        ours, forked = (series.branches(x, MINUTE) for x in sides)
        rows.append([name, stats.spread(ours), stats.spread(forked),
                     *stats.comparison(ours, forked)[:2],
                     *(stats.span(stabilities(x), "g") for x in sides)])
    return Part(report.table([f"Branches after {MINUTE} s", "Rewound", "Forked", "Gain", "p",
                              "Stability, %", "Forked"], rows), results)


def replayed(site: Site, program: Program, record: Record) -> list[int]:
    """The counts of native/agreement.c for the trial's queue. They are taken once, and kept."""
    kept = record.folder / "agreement"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as scratch:
            tool = Path(scratch) / "agreement"
            run("clang", "-O2", "-D_GNU_SOURCE", f"-I{site.checkout}", NATIVE / "agreement.c",
                site.checkout / "build/libsp.a", "-ljansson", "-lxxhash", "-lz", "-lm", "-o", tool)
            kept.write_bytes(subprocess.check_output([
                tool, record.folder / "out/default/queue", f"{tool}.input",
                site.our_build(program), *(program.arguments or ())]))
    return [int(x) for x in kept.read_bytes().split()[-4:]]


def agreement(site: Site, options: argparse.Namespace) -> Part:
    results = minute_trials(site, options, ("afl-sp",), replayed)
    header = ["Queues replayed", "Inputs", "Rewound", "Stable when fresh", "Of those, differing"]
    return Part(report.table(header, [
        [name, *(f"{sum(counts):,}" for counts in zip(*(
            replayed(site, WITH_MAIN[name], x) for x in results[name, "afl-sp"])))]
        for name in options.programs]), results)


def paces(records: Sequence[Record]) -> list[float]:
    return [MINUTE * x.samples[-1].pairs / (x.first_crash or x.seconds) for x in records]


def game(site: Site, options: argparse.Namespace) -> Part:
    names = ("afl-sp", "afl-sp:start")
    results = series.run(site, options, series.pairs(GAMES.values(), names), until_crash=True,
                         seconds=MINUTE)
    rows = []
    for title, program in GAMES.items():
        sides = [results[program.name, x] for x in names]
        rows.append([title, *(stats.spread(paces(x)) for x in sides),
                     stats.ratio(*map(paces, sides)),
                     *(stats.finite(series.crash_times(x, MINUTE)) for x in sides)])
    return Part(report.table(["Steps a minute", "Default", "`AFL_SP_REWIND=start`", "Times",
                              "Reached the goal", "With `start`"], rows), results)


PARTS: dict[str, Callable[[Site, argparse.Namespace], Part]] = {
    x.__name__: x for x in (speed, asan, harness, obstacle, branches, agreement, game)}


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=12, trials=5, programs=WITH_MAIN)
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=list(PARTS),
                        metavar="PART", help=f"default: {' '.join(PARTS)}")


def main(site: Site, options: argparse.Namespace) -> None:
    parts = [PARTS[x](site, options) for x in options.parts]
    trials: series.Results = {}
    for part in parts:
        for key, records in part.trials.items():
            trials.setdefault(key, []).extend([x for x in records if x not in trials[key]])
    report.publish(site, "rewind", *(x.table for x in parts), trials=trials,
                   headline=[cell for x in parts for cell in x.headline])
