"""Time to solve the programs of testcases/compares/ from the seed `a`, unaided."""
import argparse

from .. import report, series
from ..programs import small_programs
from ..site import Site

PROGRAMS = small_programs("compares")


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=60, trials=9, programs=PROGRAMS, fuzzer_names=("afl-sp",))


def main(site: Site, options: argparse.Namespace) -> None:
    wanted = series.pairs([PROGRAMS[name] for name in options.programs], options.fuzzers)
    results = series.run(site, options, wanted, until_crash=True)
    report.publish(site, "compares", report.solved(results, options.seconds), trials=results)
