"""Known bugs found in six programs without Debian's security patches, and the time to each."""
import argparse
import json
import math
import re
from collections import Counter
from dataclasses import asdict, dataclass
from statistics import mean

from .. import fuzzers, patches, report, series, stats
from ..fuzzers import PEERS
from ..programs import Program
from ..record import Record
from ..site import Site
from ..unpatched import HELD_OUT, UNPATCHED

# Fuzzers save hundreds of inputs for one place. One place can still stand for several bugs.
JUDGED_PER_PLACE = 8


@dataclass(frozen=True)
class Crash:
    seconds: float
    file: str
    fault: str
    patch: str


Trials = list[list[Crash]]


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=300, trials=3, programs=UNPATCHED,
                       fuzzer_names=("afl-sp", "afl-sp:none", *PEERS))


def judge(site: Site, program: Program, record: Record) -> list[Crash]:
    """The trial's crashes that come again, oldest first. They are judged once, and kept."""
    kept = record.folder / "crashes.json"
    if kept.exists():
        return [Crash(**x) for x in json.loads(kept.read_text())]
    steps = patches.steps_of(site, program)
    files = record.folder.glob(fuzzers.named(record.folder.parent.name).crashes)
    seen: Counter[patches.Fault] = Counter()
    crashes = []
    for written, file in sorted((x.stat().st_mtime, x) for x in files):
        if fault := patches.fault_of(steps[0], file):
            seen[fault] += 1
            if seen[fault] <= JUDGED_PER_PLACE:
                crashes.append(Crash(max(written - record.began, 0), file.name,
                                     f"{fault.kind} in `{fault.function}`",
                                     patches.cure(steps, file, fault)))
    kept.write_text(json.dumps([asdict(x) for x in crashes]))
    return crashes


def known(crashes: list[Crash]) -> set[str]:
    return {x.patch for x in crashes} - {patches.NO_PATCH}


def uncured(crashes: list[Crash]) -> set[str]:
    return {x.fault for x in crashes if x.patch == patches.NO_PATCH}


def total(found: dict[str, dict[str, Trials]], fuzzer: str, *, held_out: bool = False) -> str:
    """The sum of the programs' means."""
    chosen = [x[fuzzer] for program, x in found.items() if program in HELD_OUT or not held_out]
    if not chosen or not all(chosen):
        return stats.MISSING
    return f"{sum(mean(len(known(x)) for x in trials) for trials in chosen):.1f}"


def counts(found: dict[str, dict[str, Trials]], names: list[str]) -> str:
    rows = [[f"{program}, held out" if program in HELD_OUT else program,
             *(", ".join(str(len(known(x))) for x in by_fuzzer[name]) or stats.MISSING
               for name in names)] for program, by_fuzzer in found.items()]
    return report.table(["Bugs in each trial", *map(report.title, names)], [
        *rows, ["Sum of the means", *(total(found, x) for x in names)],
        ["Of that, held out", *(total(found, x, held_out=True) for x in names)]])


def short(bug: str) -> str:
    names: list[str] = re.findall(r"CVE-\d+-\d+", bug)
    first, *more = names or [bug.removesuffix(".patch")[:60]]
    return f"{first} and {len(more)} more" if more else first


def times(found: dict[str, dict[str, Trials]], names: list[str], *, cured: bool) -> str:
    """For each bug, how many trials found it, and the median of their times."""
    def cell(trials: Trials, bug: str) -> str:
        seconds = [min((x.seconds for x in crashes if bug == (
            x.fault if x.patch == patches.NO_PATCH else x.patch)), default=math.inf)
            for crashes in trials]
        finite = [x for x in seconds if x < math.inf]
        return f"{stats.finite(seconds)}, {stats.middle(finite)} s" if finite else stats.MISSING

    rows = []
    for program, by_fuzzer in found.items():
        every = [x for trials in by_fuzzer.values() for crashes in trials for x in crashes]
        for bug in sorted(known(every) if cured else uncured(every)):
            rows.append([program, short(bug), *(cell(by_fuzzer[x], bug) for x in names)])
    return report.table(["Program", "Patch" if cured else "Cured by no patch",
                         *map(report.title, names)], rows)


def main(site: Site, options: argparse.Namespace) -> None:
    programs = {name: UNPATCHED[name] for name in options.programs}
    results = series.run(site, options, series.pairs(programs.values(), options.fuzzers),
                         score=judge)
    found = {name: {fuzzer: [[x for x in judge(site, program, record)
                              if x.seconds <= options.seconds]
                             for record in results[program.name, fuzzer]]
                    for fuzzer in options.fuzzers} for name, program in programs.items()}
    speeds = [[name, *(stats.middle([x.exec_rate for x in results[program.name, fuzzer]])
                       for fuzzer in options.fuzzers)] for name, program in programs.items()]
    totals = "; ".join(
        f"{report.title(x)} {total(found, x)} ({total(found, x, held_out=True)})"
        for x in options.fuzzers).replace("afl-sp:none", "without inference")
    report.publish(site, "bugs", counts(found, options.fuzzers),
                   "The trials that found each bug, and the median of their times:",
                   times(found, options.fuzzers, cured=True),
                   details=[times(found, options.fuzzers, cured=False),
                            report.table(["exec/s", *options.fuzzers], speeds)], trials=results,
                   headline=[f"Known bugs found in {len(programs)} real programs, in "
                             f"{options.seconds} s each (of those, in the held-out programs)",
                             totals])
