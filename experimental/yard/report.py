"""Writes a benchmark's tables as Markdown: to the screen, to a file, and for the manual."""
import json
import math
import os
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Iterable, Sequence

from . import stats
from .meters import machine
from .record import Record
from .series import Results, crash_times
from .site import Site

PEER_TITLES = {"afl++": "AFL++", "libfuzzer": "libFuzzer"}


@dataclass(frozen=True)
class Figure:
    """What experimental/figures.py takes from a benchmark."""
    arguments: list[str]  # Those of bench.py.
    commits: list[str]  # Of every afl-sp that had a part in it.
    machines: list[str]
    text: str
    headline: list[str]  # For the README: what was measured, and the result. May be empty.


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def title(fuzzer: str) -> str:
    return PEER_TITLES.get(fuzzer, fuzzer)


def provenance(results: Results) -> str:
    """Which version of each fuzzer ran, and when: trials need not come from one sitting."""
    groups: dict[tuple[str, str, int], list[Record]] = {}
    for (_, fuzzer), records in results.items():
        for record in records:
            groups.setdefault((fuzzer, record.version, record.core), []).append(record)
    return table(["Fuzzer", "Version", "Core", "Trials", "First start", "Last start"],
                 ([*key, len(records), min(x.started for x in records),
                   max(x.started for x in records)] for key, records in groups.items()))


def seconds_to_crash(times: stats.Values, limit: int) -> str:
    """A median can hide trials that failed, so their number is given too."""
    if all(map(math.isfinite, times)):
        return stats.spread(times)
    solved = f"{stats.finite(times)} solved in {limit} s"
    return f"{stats.spread(times)}; {solved}" if min(times) < math.inf else solved


def solved(results: Results, limit: int) -> str:
    return table(["Program", "Seconds"], (
        [program if fuzzer == "afl-sp" else f"{program}, {title(fuzzer)}",
         seconds_to_crash(crash_times(records, limit), limit)]
        for (program, fuzzer), records in results.items() if records))


def replace_file(path: Path, text: str) -> None:
    """Two commands that share a series both report on it, so each has a draft of its own."""
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_text(text)
    draft.replace(path)


def publish(site: Site, name: str, *parts: str, details: Sequence[str] = (),
            trials: Results | None = None, commits: Iterable[str] = (),
            headline: Sequence[str] = ()) -> None:
    """`parts` are fit for the manual, and `details` are left out of it.

    Whatever was kept from an earlier command may be another commit's. So pass all such trials, and
    in `commits` the versions of any other kept work.
    """
    kept = [(fuzzer, x) for (_, fuzzer), records in (trials or {}).items() for x in records]
    ours = {site.commit(), *commits, *(x.version for who, x in kept if who.startswith("afl-sp"))}
    machines = {machine(), *(x.machine for _, x in kept if x.machine)}
    figure = Figure(sys.argv[1:], sorted(ours), sorted(machines), "\n\n".join(parts),
                    list(headline))
    text = "\n\n".join([f"# {name} ({'; '.join(figure.machines)})", figure.text, *details,
                        *([provenance(trials)] if trials else []),
                        f"Commit: {', '.join(figure.commits)}"]) + "\n"
    site.results.mkdir(parents=True, exist_ok=True)
    replace_file(site.results / f"{name}.md", text)
    replace_file(site.results / f"{name}.json", json.dumps(asdict(figure)))
    print(f"\n{text}\nSaved as {site.results}/{name}.md")
