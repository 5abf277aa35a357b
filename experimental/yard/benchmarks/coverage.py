"""Branch coverage at equal time on eight real programs, against AFL++ and libFuzzer."""
import argparse
from statistics import median

from .. import plots, report, series, stats
from ..fuzzers import PEERS
from ..programs import REAL
from ..score import score
from ..series import Results
from ..site import Site

OURS, CONTROL = "afl-sp", "afl-sp:none"


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=60, trials=5, programs=REAL,
                       fuzzer_names=("afl-sp", "afl-sp:none", *PEERS))


def branches(results: Results, program: str, fuzzer: str, seconds: int) -> list[int]:
    return series.branches(results.get((program, fuzzer), []), seconds)


def better_peer(results: Results, program: str, seconds: int) -> list[int]:
    return max((branches(results, program, x, seconds) for x in PEERS),
               key=lambda x: median(x) if x else 0)


def details(results: Results, seconds: int) -> str:
    return report.table(
        ["Program", "Fuzzer", "Trials", "Over the better peer", "p", "A12", "exec/s",
         "Mean length", "Restarts"],
        ([program, fuzzer, len(records),
          *stats.comparison(() if fuzzer in PEERS else series.branches(records, seconds),
                            better_peer(results, program, seconds)),
          *(stats.middle([getattr(x, field) for x in records])
            for field in ("exec_rate", "mean_length", "restarts"))]
         for (program, fuzzer), records in results.items() if records))


def main(site: Site, options: argparse.Namespace) -> None:
    names, seconds = options.programs, options.seconds
    results = series.run(site, options, series.pairs([REAL[x] for x in names], options.fuzzers),
                         score=score)
    ours, control = ([branches(results, x, who, seconds) for x in names] for who in (OURS, CONTROL))
    peers = [better_peer(results, x, seconds) for x in names]
    rows = [[name, *(stats.spread(branches(results, name, x, seconds)) for x in options.fuzzers),
             *stats.comparison(own, peer)[:2], *stats.comparison(own, none)[:2]]
            for name, own, none, peer in zip(names, ours, control, peers)]
    header = ["Branches", *map(report.title, options.fuzzers), "Over the better peer", "p",
              "Over `none`", "p"]
    if any(results.values()):
        plots.coverage_over_time(results, names, options.fuzzers, seconds,
                                 site.results / "coverage.png")
    report.publish(site, "coverage", report.table(header, rows),
                   details=[details(results, seconds)], trials=results,
                   headline=[f"Branches after {seconds} s in {len(names)} real programs, over the "
                             "better of AFL++ and libFuzzer",
                             f"{stats.gains(list(zip(ours, peers)))}; without inference "
                             f"{stats.gains(list(zip(control, peers)))}"])
