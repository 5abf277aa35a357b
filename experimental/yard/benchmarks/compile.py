"""The CPU time of compiling real programs, against afl-clang-fast and plain clang."""
import argparse
import resource
import tempfile
from pathlib import Path

from .. import builds, report, stats
from ..programs import REAL, Program
from ..site import Site

PEERS = (builds.Toolchain("afl-clang-fast", "/usr/bin/afl-clang-fast", "/usr/bin/afl-clang-fast++"),
         builds.Toolchain("clang -g", "clang", "clang++", ("-g",)))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--programs", nargs="+", choices=REAL, default=list(REAL))
    parser.add_argument("--trials", type=int, default=3, help="builds of each (default: 3)")


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build_seconds(site: Site, program: Program, tools: builds.Toolchain) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = children_seconds()
        builds.build(program, tools, site.work, Path(folder))
        return children_seconds() - start


def main(site: Site, options: argparse.Namespace) -> None:
    toolchains = (builds.afl_sp(site.checkout), *PEERS)
    rows = []
    for program in (REAL[name] for name in options.programs):
        site.peer_build(program, builds.LIBFUZZER)  # Fetches and configures, untimed.
        times = list(zip(*([build_seconds(site, program, tools) for tools in toolchains]
                           for _ in range(options.trials))))
        rows.append([program.name, *map(stats.spread, times), stats.ratio(times[0], times[1])])
    header = ["Program", *(f"{tools.name}, s" for tools in toolchains), "Ratio to afl-clang-fast"]
    report.publish(site, "compile", report.table(header, rows))
