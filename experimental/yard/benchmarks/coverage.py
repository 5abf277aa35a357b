"""Branch coverage at equal time on eight real programs, against AFL++ and libFuzzer."""
import argparse
from statistics import median

from .. import plots, report, series, stats
from ..fuzzers import PEERS
from ..programs import REAL
from ..score import score
from ..series import Results
from ..site import Site


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=60, trials=5, programs=REAL,
                       fuzzer_names=("afl-sp", "afl-sp:none", *PEERS))
    parser.add_argument("--no-plot", action="store_true", help="write the table alone")


def rows(results: Results, program: str, options: argparse.Namespace) -> list[list[object]]:
    branches = {name: series.branches(results[program, name], options.seconds)
                for name in options.fuzzers if results[program, name]}
    peers = [branches[x] for x in PEERS if x in branches]
    better_peer: stats.Values = max(peers, key=lambda x: median(x)) if peers else []
    return [[program, name, len(counts), stats.spread(counts),
             *stats.comparison(() if name in PEERS else counts, better_peer),
             stats.middle([x.exec_rate for x in results[program, name]]),
             stats.middle([x.mean_length for x in results[program, name]]),
             stats.middle([x.restarts for x in results[program, name]])]
            for name, counts in branches.items()]


def main(site: Site, options: argparse.Namespace) -> None:
    programs = [REAL[name] for name in options.programs]
    results = series.run(site, options, series.pairs(programs, options.fuzzers), score=score)
    header = ["Program", "Fuzzer", "Trials", f"Branches at {options.seconds} s",
              "Against the better peer", "p", "A12", "exec/s", "Mean length", "Restarts"]
    body = [row for name in options.programs for row in rows(results, name, options)]
    report.publish(site, "coverage", report.table(header, body), report.provenance(results))
    if body and not options.no_plot:
        plots.coverage_over_time(results, options.programs, options.fuzzers, options.seconds,
                                 site.results / "coverage.png")
