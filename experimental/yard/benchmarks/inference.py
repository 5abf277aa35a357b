"""Coverage with state inference against coverage without, from the seeds or a stalled corpus."""
import argparse
import hashlib
import shutil

from .. import record, report, series, stats
from ..programs import REAL, Program
from ..score import growth
from ..score import score
from ..shell import Failure
from ..site import Site

WITH, WITHOUT = "afl-sp", "afl-sp:none"


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=60, trials=5, programs=REAL)
    parser.add_argument("--stalled", action="store_true",
                        help=f"start from all that the finished trials of {WITHOUT} have found")


def stalled(site: Site, program: Program) -> Program:
    """The union of several trials' queues leaves edge coverage little to find. Made once."""
    seeds = site.results / "stalled" / program.name
    if not seeds.exists():
        trials = (site.results / "trials" / program.name / WITHOUT).glob(f"*/{record.NAME}")
        inputs = [file for x in trials for file in x.parent.glob("out/default/queue/id:*")]
        if not inputs:
            raise Failure(f"{program.name} has no trial of {WITHOUT}: run without --stalled first")
        draft = seeds.with_suffix(".new")
        draft.mkdir(parents=True, exist_ok=True)
        for file in inputs:
            shutil.copyfile(file, draft / hashlib.sha1(file.read_bytes()).hexdigest())
        draft.rename(seeds)
    return program.with_seeds("stalled", seeds)


def main(site: Site, options: argparse.Namespace) -> None:
    programs = [stalled(site, REAL[x]) if options.stalled else REAL[x] for x in options.programs]
    results = series.run(site, options, series.pairs(programs, (WITH, WITHOUT)), score=score)
    rows = []
    for program in programs:
        on, off = (series.branches(results[program.name, x], options.seconds)
                   for x in (WITH, WITHOUT))
        rows.append([program.name, f"{len(on)}, {len(off)}", *growth(site, program, [[]]),
                     stats.spread(on), stats.spread(off), *stats.comparison(on, off)])
    header = ["Program", "Trials", "At the start", f"With inference, {options.seconds} s",
              "Without", "Difference", "p", "A12"]
    report.publish(site, "stalled" if options.stalled else "inference", report.table(header, rows),
                   report.provenance(results))
