#!/usr/bin/python3
"""Measures the manual's figures by the plan in yard/plan.py, and writes them into it.

run      carries out what is left. It can be stopped and run again, and two with different --core
         share the work
status   says what is left, and about how long that takes
write    fills in docs/benchmarks.md, its plot, and the README's table
"""
import argparse
import os
from pathlib import Path

from yard import manual, sittings
from yard.plan import HEADLINES, PLAN
from yard.shell import ROOT, Failure, as_command, commit_of, locked, run


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("command", choices=("run", "status", "write"))
    add("--only", nargs="+", choices=[x.name for x in PLAN], metavar="STEP",
        help="for run and status: just these of %(choices)s")
    add("--work", type=Path, default=ROOT / "build" / "bench",
        help="for sources and the peers' builds (default: build/bench)")
    add("--results", type=Path, help="gets a folder for each step (default: WORK/figures)")
    add("--checkout", type=Path, default=ROOT, help="the afl-sp to measure (default: this)")
    add("--core", type=int, default=max(os.sched_getaffinity(0)),
        help="the core for the fuzzers (default: the last)")
    add("--second-core", type=int,
        help="for the steps that need two (default: 0, or 1 with --core 0)")
    return parser.parse_args()


def measure(options: argparse.Namespace, results: Path) -> None:
    checkout = options.checkout.resolve()
    # Hours of trials would be lost if this were only found out by `write`.
    manual.one_commit({"the checkout": [commit_of(checkout)],
                       **{x.name: x.commits(results) for x in PLAN}})
    with locked(results / "make.lock"):
        run("make", cwd=checkout)  # Or an older build would be measured under this commit's name.
    second = int(options.core == 0) if options.second_core is None else options.second_core
    runner = sittings.Runner(options.work.resolve(), results, checkout, options.core, second)
    if failed := sittings.carry_out(options.steps, results, runner.perform):
        raise Failure(f"{', '.join(x.name for x in failed)} failed: mend what is printed above, "
                      "and run the same command again")


def main() -> None:
    options = parse()
    options.steps = [x for x in PLAN if not options.only or x.name in options.only]
    results = (options.results or options.work / "figures").resolve()
    with as_command():
        if options.command == "write":
            manual.write(PLAN, HEADLINES, results, ROOT)
            return
        if options.command == "run":
            measure(options, results)
        print(sittings.status(PLAN if options.command == "run" else options.steps, results))


if __name__ == "__main__":
    main()
