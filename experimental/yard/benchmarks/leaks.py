"""What the leak checks of --ci cost a harness that does not leak, under ASan."""
import argparse
import re
import shutil
import tempfile
import time
from pathlib import Path

from .. import report, stats
from ..programs import EMPTY_HARNESS, REAL, Program
from ..shell import Word, run
from ..site import Site

PROGRAMS = {**REAL, EMPTY_HARNESS.name: EMPTY_HARNESS}


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--programs", nargs="+", choices=PROGRAMS, metavar="NAME",
        default=["jsoncpp", "nlohmann_json", "libpng", "empty_harness"])
    add("--seconds", type=int, default=5, help="about how long a job is (default: 5)")
    add("--trials", type=int, default=7, help="pairs of jobs (default: 7)")


def measure(site: Site, program: Program, scratch: Path,
            options: argparse.Namespace) -> list[object]:
    target = site.our_build(program.with_asan())

    def job(seed: int, detect_leaks: int, *budget: Word) -> tuple[int, float]:
        """Returns its runs and its seconds."""
        shutil.rmtree(scratch / "out", ignore_errors=True)
        command = [site.checkout / "afl-fuzz", "--ci", "--fail-on", "leak", "-s", str(seed), "-i",
                   site.seeds(program), "-o", "out"]
        with site.core_to_ourselves():
            began = time.monotonic()
            log = run(*site.pinned(), *map(str, command), *budget, "--", target, cwd=scratch,
                      env={"ASAN_OPTIONS": f"detect_leaks={detect_leaks}"})
            return int(re.findall(r"fuzzed with (\d+) runs", log)[0]), time.monotonic() - began

    # Under -s with -E both jobs of a pair run the same inputs. Timed jobs part ways, and their
    # speeds then differ by far more than the checks cost.
    runs, _ = job(0, 0, "-V", options.seconds)
    pairs = [[job(seed, detect, "-E", runs)[1] for detect in (0, 1)]
             for seed in range(1, options.trials + 1)]
    return [program.name, f"{runs:,}", *map(stats.spread, zip(*pairs)),
            stats.spread([on / off for off, on in pairs])]


def main(site: Site, options: argparse.Namespace) -> None:
    rows = []
    for name in options.programs:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(site, PROGRAMS[name], Path(scratch), options))
    header = ["Program", "Runs", "Seconds without checks", "With them", "Ratio within a pair"]
    report.publish(site, "leaks", report.table(header, rows))
