"""Programs with a plain main: what rewinding gains, and whether its results are a fresh run's."""
import argparse
import subprocess
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean, median
from typing import Callable, Sequence

from .. import fuzzers, report, series, stats
from ..meters import afl_stats
from ..programs import EMPTY_MAIN, JSONCPP, LIBPNG, NATIVE, READELF, WITH_MAIN, Program
from ..record import Record
from ..score import score
from ..shell import run
from ..site import Site
from ..trial import Trial

CORRIDOR = Program("corridor", (f"{NATIVE}/corridor.c",), arguments=())
GAMES = [CORRIDOR, *(replace(CORRIDOR, name=f"corridor-{x.lower()}", flags=(f"-D{x}",))
                     for x in ("UNBUFFERED", "FORGIVING"))]
MINUTE = 60


def rates(records: Sequence[Record]) -> list[float]:
    return [x.exec_rate for x in records]


def stabilities(records: Sequence[Record]) -> list[float]:
    return [float(afl_stats(x.folder / "out/default")["stability"].rstrip("%")) for x in records]


def against_peer(site: Site, options: argparse.Namespace, programs: list[Program]) -> str:
    results = series.run(site, options, series.pairs(programs, ("afl-sp", "afl++")))
    both = [(x.name, rates(results[x.name, "afl-sp"]), rates(results[x.name, "afl++"]))
            for x in programs]
    mean = geometric_mean(median(ours) / median(theirs) for _, ours, theirs in both)
    return report.table(["Program", "afl-sp, exec/s", "AFL++", "Times"], [
        *([name, stats.spread(ours), stats.spread(theirs), stats.ratio(ours, theirs)]
          for name, ours, theirs in both), ["Geometric mean", "", "", f"{mean:.2f}"]])


def speed(site: Site, options: argparse.Namespace) -> str:
    return against_peer(site, options, [WITH_MAIN[x] for x in options.programs])


def asan(site: Site, options: argparse.Namespace) -> str:
    return against_peer(site, options, [WITH_MAIN[x].with_asan() for x in options.programs])


def harness(site: Site, options: argparse.Namespace) -> str:
    twins = [(x.behind_main(), x) for x in (JSONCPP, LIBPNG)]
    results = series.run(site, options, [(x, "afl-sp") for twin in twins for x in twin])
    both = [(b.name, rates(results[a.name, "afl-sp"]), rates(results[b.name, "afl-sp"]))
            for a, b in twins]
    return report.table(["Program", "Behind main, exec/s", "As a harness", "Ratio"],
                        [[name, stats.spread(a), stats.spread(b), stats.ratio(a, b)]
                         for name, a, b in both])


def minute_trials(site: Site, options: argparse.Namespace, names: Sequence[str],
                  scored: bool) -> series.Results:
    programs = [WITH_MAIN[x] for x in options.programs]
    return series.run(site, options, series.pairs(programs, names), seconds=MINUTE,
                      score=score if scored else None)


def branches(site: Site, options: argparse.Namespace) -> str:
    results = minute_trials(site, options, ("afl-sp", "afl-sp:fork"), scored=True)
    rows = []
    for name in options.programs:
        sides = [results[name, x] for x in ("afl-sp", "afl-sp:fork")]
        ours, forked = (series.branches(x, MINUTE) for x in sides)
        rows.append([name, stats.spread(ours), stats.spread(forked),
                     *stats.comparison(ours, forked)[:2], *(stats.middle(rates(x)) for x in sides),
                     *(stats.spread(stabilities(x)) for x in sides)])
    return report.table(["Program", "Branches", "Forked", "Gain", "p", "exec/s", "Forked",
                         "Stability", "Forked"], rows)


def agreement(site: Site, options: argparse.Namespace) -> str:
    results = minute_trials(site, options, ("afl-sp",), scored=False)
    tool = site.results / "builds/agreement"
    run("clang", "-O2", "-D_GNU_SOURCE", f"-I{site.checkout}", NATIVE / "agreement.c",
        site.checkout / "build/libsp.a", "-ljansson", "-lxxhash", "-lz", "-lm", "-o", tool)

    def replay(program: Program, record: Record) -> list[int]:
        said = subprocess.check_output([tool, record.folder / "out/default/queue", f"{tool}.input",
                                        site.our_build(program), *(program.arguments or ())])
        return [int(x) for x in said.split()[-4:]]

    header = ["Program", "Inputs", "Rewound", "Stable when fresh", "Of those, differing"]
    return report.table(header, [
        [name, *map(sum, zip(*(replay(WITH_MAIN[name], x)
                               for x in results[name, "afl-sp"])))]
        for name in options.programs])


def obstacle(site: Site, options: argparse.Namespace) -> str:
    """Against the checkout of --before, or else against AFL_SP_REWIND=0."""
    before = replace(site, checkout=options.before.resolve(),
                     results=site.results / "before") if options.before else site
    sides = ((site, fuzzers.AflSp()), (before, fuzzers.AflSp("" if options.before else "fork")))
    rows = []
    for plain in (EMPTY_MAIN, READELF):
        program = replace(plain, name=f"{plain.name}-thread",
                          files=(*plain.files, f"{NATIVE}/thread_first.c"),
                          flags=(*plain.flags, "-Dmain=wrapped_main"))
        now, then = zip(*(rates([series.obtain(where, Trial(program, fuzzer, options.seconds, n))
                                 for where, fuzzer in sides])
                          for n in range(1, options.trials + 1)))
        rows.append([program.name, stats.spread(now), stats.spread(then), stats.ratio(now, then)])
    other = "Before" if options.before else "Forked"
    return report.table(["Program", "exec/s", other, "Ratio"], rows)


def paces(records: Sequence[Record]) -> list[float]:
    return [MINUTE * x.samples[-1].pairs / (x.first_crash or x.seconds) for x in records]


def game(site: Site, options: argparse.Namespace) -> str:
    names = ("afl-sp", "afl-sp:start")
    results = series.run(site, options, series.pairs(GAMES, names), until_crash=True,
                         seconds=MINUTE)
    rows = []
    for program in GAMES:
        sides = [results[program.name, x] for x in names]
        rows.append([program.name, *(stats.spread(paces(x)) for x in sides),
                     stats.ratio(*map(paces, sides)),
                     *(stats.finite(series.crash_times(x, MINUTE)) for x in sides)])
    return report.table(["Game", "Steps a minute", "From the start", "Times", "Reached the goal",
                         "From the start"], rows)


PARTS: dict[str, Callable[[Site, argparse.Namespace], str]] = {
    x.__name__: x for x in (speed, asan, harness, branches, agreement, obstacle, game)}


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=12, trials=5, programs=WITH_MAIN)
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=list(PARTS),
                        metavar="PART", help=f"default: {' '.join(PARTS)}")
    parser.add_argument("--before", type=Path, metavar="CHECKOUT",
                        help="a built afl-sp to compare with, for `obstacle`")


def main(site: Site, options: argparse.Namespace) -> None:
    for part in options.parts:
        report.publish(site, f"rewind-{part}", PARTS[part](site, options),
                       f"Commit: {site.commit()}")
