"""Time to solve the programs of testcases/puzzles/ from the seed `a`, unaided."""
import argparse

from .. import report, series
from ..programs import PUZZLES
from ..site import Site


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=120, trials=5, programs=PUZZLES, fuzzer_names=("afl-sp",))


def main(site: Site, options: argparse.Namespace) -> None:
    wanted = series.pairs([PUZZLES[name] for name in options.programs], options.fuzzers)
    results = series.run(site, options, wanted, until_crash=True)
    report.publish(site, "puzzles", report.solved(results, options.seconds), trials=results)
