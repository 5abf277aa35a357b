"""Each feedback alone and each left out, with the controls, on two libraries and the challenges."""
import argparse

from .. import report, series, stats
from ..programs import CHALLENGES, LIBPNG, LIBTPMS
from ..record import Record
from ..score import score
from ..site import Site

FEEDBACKS = ("perm", "max", "rvmf", "rvcf", "set")
SETTINGS = (*FEEDBACKS, *("+".join(x for x in FEEDBACKS if x != out) for out in FEEDBACKS),
            "random", "none", "paper")
PROGRAMS = {LIBTPMS.name: LIBTPMS, LIBPNG.name: LIBPNG, **CHALLENGES}


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=30, trials=3, programs=PROGRAMS,
                       fuzzer_names=("afl-sp", *(f"afl-sp:{x}" for x in SETTINGS)))
    parser.add_argument("--cap", type=int, default=10, help="seconds for a challenge (default: 10)")


def cell(program: str, records: list[Record], options: argparse.Namespace) -> str:
    if program in CHALLENGES:
        return stats.middle(series.crash_times(records, options.cap))
    branches = stats.middle(series.branches(records, options.seconds))
    if program != LIBTPMS.name:
        return branches
    runs = [x.tally_at(options.seconds).runs[3] for x in records]
    return f"{branches}; {stats.middle(runs)}"


def main(site: Site, options: argparse.Namespace) -> None:
    results: series.Results = {}
    for name in options.programs:
        wanted = series.pairs([PROGRAMS[name]], options.fuzzers)
        if name in CHALLENGES:
            results |= series.run(site, options, wanted, until_crash=True, seconds=options.cap)
        else:
            results |= series.run(site, options, wanted, score=score)
    rows = [[fuzzer, *(cell(x, results[x, fuzzer], options) for x in options.programs)]
            for fuzzer in options.fuzzers]
    report.publish(site, "ablation",
                   f"Medians. Libraries: branches at {options.seconds} s, and for libtpms distinct "
                   "runs of 4 commands. Challenges: seconds to the crash.",
                   report.table(["Fuzzer", *options.programs], rows), trials=results)
