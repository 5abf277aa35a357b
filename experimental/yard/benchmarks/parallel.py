"""Two instances against one: executions per second, and time to solve a crowded puzzle."""
import argparse
import math

from .. import one_run, report, stats
from ..programs import NLOHMANN_JSON, PUZZLES
from ..shell import Failure
from ..site import Site


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--trials", type=int, default=10, help="of each kind (default: 10)")
    add("--seconds", type=int, default=10, help="of a trial of speed (default: 10)")
    add("--cap", type=int, default=120, help="seconds for the puzzle (default: 120)")
    add("--puzzle", default="haystack", choices=list(PUZZLES), help="default: haystack")
    add("--second-core", type=int, default=0, help="must be idle too (default: 0)")


def main(site: Site, options: argparse.Namespace) -> None:
    if options.second_core == site.core:
        raise Failure("--core and --second-core must differ")
    rates: dict[int, list[float]] = {1: [], 2: []}
    times: dict[int, list[float]] = {1: [], 2: []}
    for seed in range(1, options.trials + 1):
        for count in (1, 2):
            jobs, cores = ["-j", "2"] if count == 2 else [], [options.second_core][:count - 1]
            done = one_run.fuzz(site, NLOHMANN_JSON, [*jobs, "-V", options.seconds], seed=seed,
                                cores=cores)
            rates[count].append(sum(int(x["execs_done"]) for x in done.instances) / done.seconds)
            done = one_run.fuzz(site, PUZZLES[options.puzzle], [*jobs, "-V", options.cap],
                                seed=seed, cores=cores, env={"AFL_BENCH_UNTIL_CRASH": "1"})
            times[count].append(math.inf if done.first_crash is None else done.first_crash)
    rows = [[f"exec/s on {NLOHMANN_JSON.name}", *map(stats.spread, rates.values()),
             stats.ratio(rates[2], rates[1])],
            [f"Seconds to solve {options.puzzle}", *map(stats.spread, times.values()),
             stats.ratio(times[1], times[2])]]
    report.publish(site, "parallel", report.table(["What", "One", "Two", "Gain"], rows))
