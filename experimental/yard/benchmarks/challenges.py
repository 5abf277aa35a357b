"""Time to solve the challenges from the seed `a`: unaided, hinted, and with edges alone."""
import argparse

from .. import report, series
from ..programs import CHALLENGES
from ..site import Site

CONTROL = "afl-sp:none"


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=120, trials=5, programs=CHALLENGES,
                       fuzzer_names=("afl-sp",))
    parser.add_argument("--control", nargs="*", default=["maze"], choices=list(CHALLENGES),
                        help="those to run with neither hint nor inference (default: maze)")


def main(site: Site, options: argparse.Namespace) -> None:
    programs = [CHALLENGES[name] for name in options.programs]
    wanted = [*series.pairs(programs, options.fuzzers),
              *series.pairs([x.hinted() for x in programs], [CONTROL]),
              *series.pairs([CHALLENGES[name] for name in options.control], [CONTROL])]
    results = series.run(site, options, wanted, until_crash=True)
    report.publish(site, "challenges", report.solved(results, options.seconds),
                   report.provenance(results))
