"""Coverage over time: a panel for each program, with each fuzzer's median and range."""
import os
from pathlib import Path
from statistics import median
from typing import Sequence

from .series import Results


def coverage_over_time(results: Results, programs: Sequence[str], fuzzers: Sequence[str],
                       seconds: int, path: Path) -> None:
    from matplotlib.figure import Figure  # Slow to load, and short runs never need it.
    columns = min(len(programs), 3)
    rows = -(-len(programs) // columns)
    figure = Figure(figsize=(4 * columns, 3 * rows), layout="constrained")
    lines = {}
    for place, program in enumerate(programs, 1):
        panel = figure.add_subplot(rows, columns, place, title=program, xlabel="seconds",
                                   ylabel="branches")
        for index, fuzzer in enumerate(fuzzers):
            if not (records := results[program, fuzzer]):
                continue
            times = [x.seconds for x in records[0].samples if x.seconds <= seconds]
            counts = [[x.branches_at(time) or 0 for x in records] for time in times]
            lines[fuzzer], = panel.plot(times, [median(x) for x in counts], f"C{index}.-")
            panel.fill_between(times, [min(x) for x in counts], [max(x) for x in counts],
                               color=f"C{index}", alpha=0.15, linewidth=0)
    figure.axes[0].legend(lines.values(), lines.keys())
    draft = path.with_stem(f"{path.stem}-{os.getpid()}")  # Another command may be drawing it too.
    figure.savefig(draft, dpi=90)
    draft.replace(path)
