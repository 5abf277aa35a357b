"""The programs of testcases/search/: seconds to each bug, and the states held in open_field."""
import argparse
from dataclasses import replace

from .. import report, series, stats
from ..programs import small_programs
from ..record import Record
from ..shell import ROOT
from ..site import Site

SEARCH = small_programs("search")
RAM_RUNNER = replace(SEARCH["ram_runner"], flags=("-DWORK=1500",))
WITH_A_BUG = (SEARCH["handles"], SEARCH["deep_tree"],
              replace(SEARCH["eof_spin"], flags=("-DFIXED",)),
              replace(SEARCH["json_maze"], seeds=ROOT / "testcases/search/json_maze_seeds"),
              RAM_RUNNER)
FIELD_SECONDS = 60


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=120, trials=5)


def places_held(record: Record) -> list[int]:
    """At each sample: the cells of the feedback that has one for each place in the field."""
    states = [state for x in record.samples if (state := record.state_at(x.seconds))]
    return [max((x["cells"] for x in state["feedbacks"]
                 if x["kind"] in ("rvcf", "set") and sorted(x["variables"]) == ["x", "y"]),
                default=0) for state in states]


def main(site: Site, options: argparse.Namespace) -> None:
    wanted = [*series.pairs(WITH_A_BUG, ["afl-sp"]), (RAM_RUNNER.hinted(), "afl-sp:none")]
    solved = series.run(site, options, wanted, until_crash=True)
    field = series.run(site, options, [(SEARCH["open_field"], "afl-sp")],
                       seconds=min(options.seconds, FIELD_SECONDS))
    held = [places_held(x) for x in field["open_field", "afl-sp"]]
    report.publish(site, "search", report.solved(solved, options.seconds),
                   report.table(["Program", "Places held at the end", "Greatest fall"],
                                [["open_field", stats.spread([x[-1] for x in held]),
                                  stats.spread([stats.greatest_fall(x) for x in held])]]),
                   trials=solved | field)
