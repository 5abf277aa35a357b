"""Writes a benchmark's tables as Markdown, to the screen and to a file."""
import os
import re
from pathlib import Path
from typing import Iterable, Sequence

from . import stats
from .record import Record
from .series import Results, crash_times
from .site import Site


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def provenance(results: Results) -> str:
    """Which version of each fuzzer ran, and when: trials need not come from one sitting."""
    groups: dict[tuple[str, str, int], list[Record]] = {}
    for (_, fuzzer), records in results.items():
        for record in records:
            groups.setdefault((fuzzer, record.version, record.core), []).append(record)
    return table(["Fuzzer", "Version", "Core", "Trials", "First start", "Last start"],
                 ([*key, len(records), min(x.started for x in records),
                   max(x.started for x in records)] for key, records in groups.items()))


def solved(results: Results, limit: int) -> str:
    return table(["Program", "Fuzzer", f"Solved in {limit} s", "Seconds"],
                 ([*key, stats.finite(times), stats.spread(times)]
                  for key, records in results.items() if (times := crash_times(records, limit))))


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else os.uname().machine}, {os.cpu_count()} cores"


def publish(site: Site, name: str, *parts: str) -> None:
    text = "\n\n".join([f"# {name} ({hardware()})", *parts]) + "\n"
    site.results.mkdir(parents=True, exist_ok=True)
    (site.results / f"{name}.md").write_text(text)
    print(f"\n{text}\nSaved as {site.results}/{name}.md")
