"""The time that a cached CI job takes to find a real regression, with --changed and without.

The two sides are called afl-sp:changed and afl-sp. `--redo cache` discards the cached campaigns and
all trials. Without a core beside that of --core, every trial runs to its end.
"""
import argparse
import json
import math
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from .. import cached_jobs, fuzzers, regressions, report, series, stats
from ..cached_jobs import CHANGED, PLAIN, Job, Outcome
from ..programs import Program
from ..regressions import BUGS, Bug
from ..shell import Failure, locked, say
from ..site import Site

SIDES = (CHANGED, PLAIN)
PROOFS_TRIED = 20
NOT_CACHED = "no"


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=60, trials=5,
                       programs=dict.fromkeys(x.program_name for x in BUGS))
    add = parser.add_argument
    add("--bugs", nargs="+", choices=[x.name for x in BUGS], metavar="NAME",
        help=f"default: {' '.join(x.name for x in BUGS)}")
    add("--sides", nargs="+", choices=SIDES, default=SIDES, help="run only these sides' trials")
    add("--cache-seconds", type=int, default=600, help="of the cached campaign (default: 600)")
    add("--only", choices=("builds", "cache"), help="do only this step")
    add("--proofs", type=Path, metavar="RESULTS",
        help="of `bench.py bugs`, whose crashes show that each regressed build has its bug "
             "(default: as --results)")


@dataclass(frozen=True)
class Cache:
    program: Program
    seconds: int

    def folder(self, site: Site) -> Path:
        return cached_jobs.cache_folder(site, self.program, self.seconds)


@dataclass(frozen=True)
class Row:
    name: str
    aimed: list[float]  # Infinite for a trial that did not find the bug.
    plain: list[float]
    cached: str = NOT_CACHED

    def medians(self, limit: int) -> tuple[float, float]:
        """A miss counts as the job's length, which flatters the side that misses."""
        return median(min(x, limit) for x in self.aimed), median(min(x, limit) for x in self.plain)

    def solved(self) -> tuple[int, int]:
        return sum(map(math.isfinite, self.aimed)), sum(map(math.isfinite, self.plain))

    def ratio(self, limit: int) -> float:
        aimed, plain = self.medians(limit)
        return aimed / plain


def named(rows: list[Row]) -> str:
    return ", ".join(x.name for x in rows) or "none"


def totals(rows: list[Row], limit: int) -> tuple[list[list[str]], str]:
    """The rows of the overall table, and the same in one line for the README."""
    def mean_ratio(chosen: list[Row]) -> str:
        return f"{geometric_mean(x.ratio(limit) for x in chosen):.2f}" if chosen else stats.MISSING

    found = [x for x in rows if any(x.solved())]
    fresh = [x for x in found if x.cached == NOT_CACHED]
    lost = named([x for x in found if not x.solved()[0]])
    aimed, plain = ([x.medians(limit)[side] for x in found] for side in (0, 1))
    table = [["Bugs that either side finds", f"{len(found)} of {len(rows)}"],
             ["Median of their medians, with and without",
              f"{stats.middle(aimed)} s, {stats.middle(plain)} s"],
             ["Ratio of those", stats.ratio(aimed, plain)],
             ["Geometric mean of the ratios", mean_ratio(found)],
             ["Of those bugs, not in the cache", str(len(fresh))],
             ["Geometric mean of their ratios", mean_ratio(fresh)],
             ["Lost: found only without", lost],
             ["Found in fewer trials with it",
              named([x for x in found if 0 < x.solved()[0] < x.solved()[1]])],
             ["Found only with it", named([x for x in found if not x.solved()[1]])],
             ["Found by neither", named([x for x in rows if x not in found])]]
    return table, (f"{mean_ratio(found)} of the time without it, on the {len(found)} of "
                   f"{len(rows)} that are found; {mean_ratio(fresh)} on the {len(fresh)} that no "
                   f"cached input showed. Found only without: {lost}")


def proof(site: Site, bug: Bug, results: Path) -> str:
    """Of the crashes that this patch cures in the unpatched program, those that count here."""
    files = [kept.parent / Path(fuzzers.named(kept.parents[1].name).crashes).with_name(x["file"])
             for kept in sorted(results.glob(f"trials/{bug.program.name}/*/*/crashes.json"))
             for x in json.loads(kept.read_text()) if bug.is_patch(x["patch"])]
    tried = files[::math.ceil(len(files) / PROOFS_TRIED) or 1]
    shown = sum(bool(regressions.regression(site, bug).fault_of(x)) for x in tried)
    return f"{shown} of {len(tried)}" if tried else "none at hand"


def in_cache(site: Site, bug: Bug, seconds: int) -> str:
    """Where the campaign already holds an input that shows the bug. Judged once, and kept."""
    campaign = cached_jobs.campaign(site, bug.program, seconds)
    kept = campaign.parent / f"{bug.name}.held"
    if not kept.exists():
        regression = regressions.regression(site, bug)
        kept.write_text(" and ".join(x for x in ("queue", "crashes") if regression.is_among(
            sorted(campaign.glob(f"out/default/{x}/id:*")))) or NOT_CACHED)
    return kept.read_text()


def publish(site: Site, options: argparse.Namespace, bugs: list[Bug], jobs: list[Job]) -> None:
    done: dict[tuple[Bug, str], list[Outcome]] = {(x, side): [] for x in bugs for side in SIDES}
    for job in jobs:
        if outcome := job.outcome(site):
            done[job.bug, job.side].append(outcome)
    rows, times, faults = [], [], []
    for bug in (x for x in bugs if any(done[x, side] for side in SIDES)):
        row = Row(f"{bug.program_name} {bug.name}",
                  [x.seconds for x in done[bug, CHANGED]], [x.seconds for x in done[bug, PLAIN]],
                  in_cache(site, bug, options.cache_seconds))
        rows += [row] if row.aimed and row.plain else []
        has_ratio = row in rows and any(row.solved())
        times.append([row.name, stats.spread(row.aimed), stats.finite(row.aimed),
                      stats.spread(row.plain), stats.finite(row.plain),
                      f"{row.ratio(options.seconds):.2f}" if has_ratio else stats.MISSING,
                      row.cached])
        seen = Counter(x.fault for side in SIDES for x in done[bug, side] if x.fault)
        faults.append([row.name, ", ".join(f"{x} ({n})" for x, n in seen.most_common(3))])
    versions = Counter((side, x.version) for (_, side), some in done.items() for x in some)
    versions.update((f"cache of {x.name}", (cached_jobs.campaign(
        site, x, options.cache_seconds) / "version").read_text())
        for x in dict.fromkeys(bug.program for (bug, _), some in done.items() if some))
    overall, in_brief = totals(rows, options.seconds)
    report.publish(
        site, "changed",
        report.table(["Bug", "Seconds with", "Found", "Seconds without", "Found", "Ratio",
                      "Already in the cache"], times),
        report.table(["Overall", ""], overall),
        details=[report.table(["Bug", "Commonest faults (trials)"], faults),
                 builds_table(site, options, bugs),
                 report.table(["Side", "Version", "Runs"], ([*x, n] for x, n in versions.items()))],
        commits=[version for _, version in versions],
        headline=["Time for a cached CI job to find a real regression, given the diff", in_brief])


def builds_table(site: Site, options: argparse.Namespace, bugs: list[Bug]) -> str:
    return report.table(["Regressed build", "Known crashes that count", "The patch came out"], (
        [f"{x.program_name} {x.name}", proof(site, x, (options.proofs or site.results).resolve()),
         regressions.regression(site, x).remark or "exactly"] for x in bugs))


def main(site: Site, options: argparse.Namespace) -> None:
    bugs = [x for x in BUGS if x.program_name in options.programs and
            (not options.bugs or x.name in options.bugs)]
    if unknown := set(options.redo) - {"cache", *SIDES}:
        raise Failure(f"--redo takes cache, {PLAIN} or {CHANGED}, and not {unknown.pop()}")
    if options.only == "builds":
        print(builds_table(site, options, bugs))
        return
    caches = [Cache(x, options.cache_seconds) for x in dict.fromkeys(x.program for x in bugs)]
    for cache in caches if "cache" in options.redo else ():
        shutil.rmtree(cache.folder(site), ignore_errors=True)
    for cache in () if options.report_only else series.claimed(site, caches):
        cached_jobs.campaign(site, cache.program, cache.seconds)
    if options.only == "cache":
        return
    jobs = [Job(bug, side, options.cache_seconds, options.seconds, number)
            for number in range(1, options.trials + 1) for bug in bugs for side in SIDES]
    for job in jobs:
        if job.side in options.redo:
            shutil.rmtree(job.folder(site), ignore_errors=True)
    wanted = [x for x in jobs if x.side in options.sides and not options.report_only]
    for job in series.claimed(site, wanted):
        if not job.outcome(site):
            outcome = cached_jobs.perform(site, job)
            say(f"{job.bug.name} {job.side} #{job.number}: {stats.figure(outcome.seconds)} "
                f"{outcome.fault}")
    with locked(site.results / "changed.lock"):  # It judges the caches, which is done only once.
        publish(site, options, bugs, jobs)
