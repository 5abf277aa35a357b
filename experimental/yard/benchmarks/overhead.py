"""What dormant probes and compare hooks add to the run time of edge counters alone."""
import argparse
from dataclasses import replace
from statistics import geometric_mean, median

from .. import builds, report, series, stats
from ..fuzzers import AflPlusPlus
from ..programs import NATIVE, REAL, Program
from ..shell import run
from ..site import Site
from ..trial import Trial

PROGRAMS = ("jsoncpp", "libpng", "stb_image", "nlohmann_json")


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=60, trials=9, programs=PROGRAMS)
    parser.add_argument("--each", default="0.5", help="seconds for each replay (default: 0.5)")


def measure(site: Site, program: Program, options: argparse.Namespace) -> tuple[float, list[str]]:
    """Returns the ratio of run times, and the cells of the program's row."""
    # The corpus is a peer's, so that it owes nothing to our own engine.
    record = series.obtain(site, Trial(program, AflPlusPlus(), options.seconds, 1))
    loop = site.results / "builds" / "bare_loop.o"
    loop.parent.mkdir(parents=True, exist_ok=True)
    run("clang", "-O2", "-D_GNU_SOURCE", f"-I{site.checkout}", "-c", NATIVE / "bare_loop.c",
        "-o", loop)
    ours = replace(builds.afl_sp(site.checkout),
                   driver=(str(loop), str(site.checkout / "build/libsp.a")))
    full = site.our_build(program, replace(ours, name="dormant"))
    edges = site.our_build(program, replace(ours, name="edges", env={"AFL_SP_INSTRUMENT": "edges"}))

    with site.core_to_ourselves():
        rates = [[float(run(*site.pinned(), x, record.folder / "snapshots", options.each))
                  for x in (edges, full)] for _ in range(options.trials)]
    slowdown = median(alone / dormant for alone, dormant in rates)
    return slowdown, [program.name, *map(stats.spread, zip(*rates)), f"{slowdown - 1:+.1%}"]


def main(site: Site, options: argparse.Namespace) -> None:
    slowdowns, rows = zip(*(measure(site, REAL[name], options) for name in options.programs))
    header = ["Program", "Edges alone, exec/s", "With dormant hooks, exec/s", "Added run time"]
    mean = ["Geometric mean", "", "", f"{geometric_mean(slowdowns) - 1:+.1%}"]
    report.publish(site, "overhead", report.table(header, [*rows, mean]))
