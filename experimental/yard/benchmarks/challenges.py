"""Time to solve the challenges from the seed `a`: unaided, hinted, and with edges alone."""
import argparse
from statistics import median

from .. import report, series, stats
from ..programs import CHALLENGES
from ..site import Site

CONTROL = "afl-sp:none"


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=120, trials=5, programs=CHALLENGES,
                       fuzzer_names=("afl-sp",))
    parser.add_argument("--control", nargs="*", default=["maze"], choices=list(CHALLENGES),
                        help="those to run with neither hint nor inference (default: maze)")
    parser.add_argument("--control-seconds", type=int, default=30, help="default: 30")


def main(site: Site, options: argparse.Namespace) -> None:
    programs = [CHALLENGES[name] for name in options.programs]
    results = series.run(site, options, [*series.pairs(programs, options.fuzzers),
                                         *series.pairs([x.hinted() for x in programs], [CONTROL])],
                         until_crash=True)
    controls = series.run(site, options, [(CHALLENGES[x], CONTROL) for x in options.control],
                          until_crash=True,
                          seconds=options.control_seconds) if options.control else {}

    def cell(trials: series.Results, program: str, fuzzer: str, limit: int) -> str:
        times = series.crash_times(trials.get((program, fuzzer), []), limit)
        return report.seconds_to_crash(times, limit)

    rows = [[x.name, *(cell(results, x.name, name, options.seconds) for name in options.fuzzers),
             cell(results, x.hinted().name, CONTROL, options.seconds),
             cell(controls, x.name, CONTROL, options.control_seconds)] for x in programs]
    medians = [median(times) for x in programs if (
        times := series.crash_times(results[x.name, options.fuzzers[0]], options.seconds))]
    without = "".join(f". Without inference, the {x}: "
                      f"{cell(controls, x, CONTROL, options.control_seconds)}"
                      for x in options.control)
    report.publish(site, "challenges", report.table(
        ["Seconds", *options.fuzzers, "The hint, without inference", "Neither"], rows),
        trials=results | controls,
        headline=[f"Seconds to solve {len(programs)} deep-state puzzles of our own, with no hint",
                  stats.span(medians, ".2f") + without])
