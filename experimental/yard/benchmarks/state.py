"""Real programs with real state: is it found, and how much of it is reached against a hint?"""
import argparse
import math
from dataclasses import dataclass
from statistics import median
from typing import Any, Collection, Iterable

from .. import report, series, stateful, stats
from ..record import Record
from ..score import score
from ..shell import Failure
from ..site import Site
from ..stateful import Stateful

CONTROL = "afl-sp:none"
EARLY = 30  # Seconds; one of the times at which every trial is sampled.
COUNTS = {"pairs": "Pairs", "runs": "Runs of three"}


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


def counts(records: Iterable[Record], count: str, seconds: int) -> list[int]:
    return [getattr(sample, count) for x in records for sample in x.samples
            if sample.seconds == seconds]


@dataclass(frozen=True)
class Side:
    """One fuzzer's trials of every program, beside those of the hinted builds and the control."""
    results: series.Results
    programs: dict[str, Stateful]
    fuzzer: str
    seconds: int

    def states(self, x: Stateful, seconds: int) -> list[Any]:
        return [state for record in self.results[x.program.name, self.fuzzer]
                if (state := record.state_at(seconds))]

    def ranks(self, x: Stateful) -> list[float]:
        return [rank for state in self.states(x, min(EARLY, self.seconds))
                if (rank := best_rank(state, x.variables)) is not None]

    def against(self, count: str, *, hinted: bool = False) -> stats.Pairs:
        def values(build: str, fuzzer: str) -> list[int]:
            return counts(self.results.get((build, fuzzer), []), count, self.seconds)

        return [(values(x.program.name, self.fuzzer),
                 values((x.program.hinted() if hinted else x.program).name, CONTROL))
                for x in self.programs.values()]

    def found(self) -> str:
        return report.table(
            [self.fuzzer, f"Best rank at {min(EARLY, self.seconds)} s", "% of state's time",
             "Branches", "`none`", "Gain", "p"],
            ([name, stats.spread(self.ranks(x)),
              stats.spread([round(100 * share_of_time(state, x.variables))
                            for state in self.states(x, self.seconds)]),
              *map(stats.spread, branches), *stats.comparison(*branches)[:2]]
             for (name, x), branches in zip(self.programs.items(), self.against("branches"))))

    def reached(self) -> str:
        columns = [[self.fuzzer, *self.programs, "Geometric mean"]]
        for count, title in COUNTS.items():
            columns.append([title, *(stats.spread(own) for own, _ in self.against(count)), ""])
            for hinted in (True, False):
                pairs = self.against(count, hinted=hinted)
                columns.append(["Times hinted" if hinted else "Times `none`",
                                *(stats.ratio(*x) for x in pairs), stats.mean_ratio(pairs)])
        header, *rows = zip(*columns)
        return report.table(header, rows)

    def headline(self) -> list[str]:
        first = sum(median(self.ranks(x) or [math.inf]) == 1 for x in self.programs.values())
        return [f"Orders of three states after {self.seconds} s in {len(self.programs)} real "
                "stateful programs, over the engine alone",
                f"{stats.times(self.against('runs'))} times as many; branches "
                f"{stats.gains(self.against('branches'))}. A model-labelled state variable ranks "
                f"first in {first}"]


def main(site: Site, options: argparse.Namespace) -> None:
    programs = chosen(options)
    wanted = series.pairs((x.program for x in programs.values()), options.fuzzers)
    if not options.no_hinted:
        wanted += series.pairs((x.program.hinted() for x in programs.values()), [CONTROL])
    results = series.run(site, options, wanted, score=score)
    sides = [Side(results, programs, fuzzer, options.seconds)
             for fuzzer in [x for x in options.fuzzers if x != CONTROL] or [CONTROL]]
    report.publish(site, "state", *(table for x in sides for table in (x.found(), x.reached())),
                   trials=results, headline=sides[0].headline())
