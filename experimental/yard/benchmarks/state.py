"""Real programs with real state: is it found, and how much of it is reached against a hint?"""
import argparse
import math
from statistics import geometric_mean, median
from typing import Any, Collection, Iterable, Sequence

from .. import report, series, stateful, stats
from ..record import Record
from ..score import score
from ..shell import Failure
from ..site import Site
from ..stateful import Stateful

CONTROL = "afl-sp:none"
EARLY = 30  # Seconds; one of the times at which every trial is sampled.
COUNTS = {"pairs": "Distinct (state, function) pairs", "runs": "Distinct runs of three"}


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=120, trials=5, fuzzer_names=("afl-sp", CONTROL))
    add = parser.add_argument
    add("--programs", nargs="+", choices=list(stateful.everything()), metavar="NAME",
        help="any of %(choices)s (default: all that are not held out)")
    add("--no-hinted", action="store_true", help="leave the annotated builds out")
    add("--held-out", action="store_true", help="include the programs that nothing is tuned on")


def chosen(options: argparse.Namespace) -> dict[str, Stateful]:
    allowed = {name: x for name, x in stateful.everything().items()
               if options.held_out or not x.held_out}
    for name in options.programs or ():
        if name not in allowed:
            raise Failure(f"{name} is held out: add --held-out to run it")
    return {name: allowed[name] for name in options.programs or allowed}


def best_rank(state: Any, named: Collection[str]) -> float | None:
    """Infinite if only other variables have a rank, and None if none has."""
    ranked = [x for x in state["variables"] if "rank" in x]
    if not ranked:
        return None
    return min((float(x["rank"]) for x in ranked if x["name"] in named), default=math.inf)


def share_of_time(state: Any, named: Collection[str]) -> float:
    """Of the time that all feedbacks had, the part of those on a named variable."""
    total = sum(x["seconds"] for x in state["feedbacks"])
    ours = sum(x["seconds"] for x in state["feedbacks"] if set(x["variables"]) & set(named))
    return float(ours / total) if total else 0


def finding(records: Sequence[Record], named: Collection[str], times: Sequence[int]) -> list[str]:
    """Cells for the rank at the first of the times, and the share at each."""
    states = [[state for x in records if (state := x.state_at(time))] for time in times]
    ranks = [rank for x in states[0] if (rank := best_rank(x, named)) is not None]
    return [stats.spread(ranks),
            *(stats.spread([round(100 * share_of_time(x, named)) for x in then])
              for then in states)]


def counts(records: Iterable[Record], count: str, seconds: int) -> list[int]:
    return [getattr(sample, count) for x in records for sample in x.samples
            if sample.seconds == seconds]


def mean_ratio(pairs: Sequence[tuple[stats.Values, stats.Values]]) -> str:
    """Of the medians. A mean that left a program out would mislead, so then there is none."""
    if not all(ours and theirs and median(theirs) for ours, theirs in pairs):
        return stats.MISSING
    ratios = [median(ours) / median(theirs) for ours, theirs in pairs]
    return f"{geometric_mean(ratios) if all(ratios) else 0:.2f}"


def reach(results: series.Results, programs: dict[str, Stateful], fuzzers: Sequence[str],
          count: str, seconds: int) -> str:
    def values(build: str, fuzzer: str) -> list[int]:
        return counts(results.get((build, fuzzer), []), count, seconds)

    hinted = [values(x.program.hinted().name, CONTROL) for x in programs.values()]
    control = [values(x.program.name, CONTROL) for x in programs.values()]
    rows = []
    for fuzzer in fuzzers:
        ours = [values(x.program.name, fuzzer) for x in programs.values()]
        rows += [[name, fuzzer, *map(stats.spread, (own, hint, none)), stats.ratio(own, hint),
                  stats.ratio(own, none)]
                 for name, own, hint, none in zip(programs, ours, hinted, control)]
        rows.append(["Geometric mean", fuzzer, "", "", "",
                     *(mean_ratio(list(zip(ours, theirs))) for theirs in (hinted, control))])
    return report.table(["Program", "Fuzzer", "Count", "Hinted", CONTROL, "Times hinted",
                         f"Times {CONTROL}"], rows)


def main(site: Site, options: argparse.Namespace) -> None:
    programs, seconds = chosen(options), options.seconds
    wanted = series.pairs((x.program for x in programs.values()), options.fuzzers)
    if not options.no_hinted:
        wanted += series.pairs((x.program.hinted() for x in programs.values()), [CONTROL])
    results = series.run(site, options, wanted, score=score)

    fuzzers = [x for x in options.fuzzers if x != CONTROL] or [CONTROL]
    early = min(EARLY, seconds)
    found, covered = [], []
    for fuzzer in fuzzers:
        for name, x in programs.items():
            records = results[x.program.name, fuzzer]
            ours, control = (series.branches(results.get((x.program.name, each), []), seconds)
                             for each in (fuzzer, CONTROL))
            found.append([name, fuzzer, len(records),
                          *finding(records, x.variables, (early, seconds))])
            covered.append([name, fuzzer, stats.spread(ours), stats.spread(control),
                            *stats.comparison(ours, control)])

    parts = ["The named variables:", report.table(
        ["Program", "Fuzzer", "Trials", f"Best rank at {early} s",
         f"% of state's time at {early} s", f"At {seconds} s"], found)]
    for count, title in COUNTS.items():
        parts += [f"{title} after {seconds} s:", reach(results, programs, fuzzers, count, seconds)]
    parts += [f"Branches after {seconds} s:", report.table(
        ["Program", "Fuzzer", "Branches", CONTROL, "Difference", "p", "A12"], covered)]
    report.publish(site, "state-held-out" if options.held_out else "state", *parts,
                   report.provenance(results))
