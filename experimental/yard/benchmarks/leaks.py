"""What the leak checks of --ci cost a harness that does not leak, under ASan."""
import argparse
import re
import shutil
import tempfile
from pathlib import Path
from statistics import median

from .. import report, stats
from ..programs import EMPTY_HARNESS, REAL, Program
from ..shell import Word, run
from ..site import Site

PROGRAMS = {**REAL, EMPTY_HARNESS.name: EMPTY_HARNESS}


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--programs", nargs="+", choices=PROGRAMS, metavar="NAME",
        default=["jsoncpp", "nlohmann_json", "libpng", "empty_harness"])
    add("--seconds", type=int, default=10, help="length of a job (default: 10)")
    add("--trials", type=int, default=7, help="pairs of jobs (default: 7)")


def measure(site: Site, program: Program, scratch: Path,
            options: argparse.Namespace) -> list[object]:
    target = site.our_build(program.with_asan())

    def job(out: str, seeds: Path, seed: int, detect_leaks: int) -> float:
        shutil.rmtree(scratch / out, ignore_errors=True)
        command: list[Word] = [site.checkout / "afl-fuzz", "--ci", "--fail-on", "leak", "-s", seed,
                               "-V", options.seconds, "-i", seeds, "-o", out, "--", target]
        with site.core_to_ourselves():
            log = run(*site.pinned(), *command, cwd=scratch,
                      env={"ASAN_OPTIONS": f"detect_leaks={detect_leaks}"})
        return float(re.findall(r"fuzzed with (\d+) runs", log)[0]) / float(options.seconds)

    # From a grown corpus, two jobs run more alike inputs than they would from the seeds.
    job("grown", site.seeds(program), 0, 0)
    pairs = [[job("out", scratch / "grown/default/queue", seed, detect) for detect in (0, 1)]
             for seed in range(1, options.trials + 1)]
    return [program.name, *map(stats.spread, zip(*pairs)),
            f"{1 - median(on / off for off, on in pairs):+.1%}"]


def main(site: Site, options: argparse.Namespace) -> None:
    rows = []
    for name in options.programs:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(site, PROGRAMS[name], Path(scratch), options))
    header = ["Program", "detect_leaks=0, exec/s", "With leak checks", "Cost within a pair"]
    report.publish(site, "leaks", report.table(header, rows), f"Commit: {site.commit()}")
