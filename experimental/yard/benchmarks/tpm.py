"""Distinct runs of successful TPM commands in libtpms, counted over all executions."""
import argparse
from typing import Sequence

from .. import fuzzers, report, series, stats
from ..meters import Tally
from ..programs import LIBTPMS
from ..record import Record
from ..score import score
from ..site import Site

CONTROL = "afl-sp:none"
HEADER = ["Executions", "Runs of 1 / 2 / 3", "Runs of 4", "With sizes, 1 / 2 / 3 / 4",
          "Trials with the hash chain", "Executions with it"]


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=120, trials=5,
                       fuzzer_names=("afl-sp", CONTROL, *fuzzers.PEERS))
    parser.add_argument("--no-hinted", action="store_true", help="leave the annotated build out")


def cells(tallies: Sequence[Tally]) -> list[str]:
    runs = list(zip(*(x.runs for x in tallies)))
    sized_runs = zip(*(x.sized_runs for x in tallies))
    return [stats.middle([x.executions for x in tallies]),
            " / ".join(map(stats.middle, runs[:3])), stats.spread(runs[3]),
            " / ".join(map(stats.middle, sized_runs)),
            f"{sum(x.chains > 0 for x in tallies)} of {len(tallies)}",
            stats.middle([x.chains for x in tallies])]


def favourites(record: Record) -> str:
    feedbacks = sorted(record.state()["feedbacks"], key=lambda x: -int(x["executions"]))
    return "; ".join(f"`{x['name']}` ({x['executions']:,})" for x in feedbacks[:4])


def main(site: Site, options: argparse.Namespace) -> None:
    wanted = series.pairs([LIBTPMS], options.fuzzers)
    if not options.no_hinted:
        wanted.append((LIBTPMS.hinted(), CONTROL))
    results = {key: records for key, records
               in series.run(site, options, wanted, score=score).items() if records}
    parts = [f"After {options.seconds} s:", report.table(
        ["Build", "Fuzzer", "Branches", *HEADER],
        ([*key, stats.spread(series.branches(records, options.seconds)),
          *cells([x.tally_at(options.seconds) for x in records])]
         for key, records in results.items()))]

    if ours := {key: records for key, records in results.items() if key[1] not in fuzzers.PEERS}:
        fewest = min(x.tally_at(options.seconds).executions
                     for records in ours.values() for x in records)
        parts += ["At equal executions:", report.table(
            ["Build", "Fuzzer", *HEADER],
            ([*key, *cells([x.tally_after(fewest) for x in records])]
             for key, records in ours.items()))]
    if unaided := results.get((LIBTPMS.name, "afl-sp")):
        parts.append(report.table(["Trial", "Feedbacks given the most executions"],
                                  enumerate(map(favourites, unaided), 1)))
    report.publish(site, "tpm", *parts, trials=results)
