#!/usr/bin/python3
"""Measures the manual's figures by the plan in yard/plan.py, and writes them into it.

run      measures what the manual does not have from this commit. It can be stopped and run again,
         and two with different --core share the work
status   says what is left, and about how long that takes
write    puts the finished steps into docs/benchmarks.md, its plot, and the README's table
"""
import argparse
import os
from pathlib import Path

from yard import manual, sittings
from yard.plan import HEADLINES, PLAN, Step
from yard.shell import ROOT, Failure, as_command, commit_of, locked, run


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("command", choices=("run", "status", "write"))
    add("--only", nargs="+", choices=[x.name for x in PLAN], metavar="STEP",
        help="for run and status: just these, even if the manual has them: %(choices)s")
    add("--work", type=Path, default=ROOT / "build" / "bench",
        help="for sources and the peers' builds (default: build/bench)")
    add("--results", type=Path, help="gets a folder for each step (default: WORK/figures)")
    add("--checkout", type=Path, default=ROOT, help="the afl-sp to measure (default: this)")
    add("--core", type=int, default=max(os.sched_getaffinity(0)),
        help="the core for the fuzzers (default: the last)")
    add("--second-core", type=int,
        help="for the steps that need two (default: 0, or 1 with --core 0)")
    return parser.parse_args()


def measure(options: argparse.Namespace, steps: list[Step], results: Path) -> None:
    checkout = options.checkout.resolve()
    # Hours of trials would be lost if this were only found out by `write`.
    manual.one_commit({"the checkout": [commit_of(checkout)],
                       **{x.name: x.commits(results) for x in PLAN}})
    with locked(results / "make.lock"):
        run("make", cwd=checkout)  # Or an older build would be measured under this commit's name.
    second = int(options.core == 0) if options.second_core is None else options.second_core
    runner = sittings.Runner(options.work.resolve(), results, checkout, options.core, second)
    if failed := sittings.carry_out(steps, results, runner.perform):
        raise Failure(f"{', '.join(x.name for x in failed)} failed: mend what is printed above, "
                      "and run the same command again")


def main() -> None:
    options = parse()
    results = (options.results or options.work / "figures").resolve()
    with as_command():
        if options.command == "write":
            manual.write(PLAN, HEADLINES, results, ROOT)
            return
        left = manual.steps_left(PLAN, commit_of(options.checkout), ROOT)
        steps = [x for x in PLAN if x.name in options.only] if options.only else left
        if options.command == "run":
            measure(options, steps, results)
        print(sittings.status(left if options.command == "run" else steps, results))


if __name__ == "__main__":
    main()
