"""Long runs on untouched libraries: memory, upkeep, states kept, and the variables' names."""
import argparse
import re
from pathlib import Path
from typing import Any

from .. import report, series, sources, stats
from ..meters import afl_stats
from ..programs import REAL
from ..record import Record, Sample
from ..site import Site


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=300, trials=1, programs=REAL)
    parser.set_defaults(programs=["stb_image", "nlohmann_json"])


def is_in_source(variable: dict[str, Any], source: Path) -> bool:
    """Whether the last part of the name stands on the line that the state file gives for it."""
    file = source / variable["file"]
    names = re.findall(r"[A-Za-z_]\w*", variable["name"].removesuffix(".size()"))
    if not file.is_file() or not names:
        return False
    line = file.read_text(errors="replace").split("\n")[variable["line"] - 1:variable["line"]]
    return names[-1] in re.findall(r"\w+", "".join(line))


def upkeep(record: Record) -> list[str]:
    """Cells for the states held, and for the time that is not spent fuzzing."""
    cells = [x["cells"] for x in record.state()["timeline"]]
    totals = afl_stats(record.folder / "out/default")
    return [stats.figure(cells[-1]), stats.figure(stats.greatest_fall(cells)),
            *(f"{int(totals[key]) / int(totals['sp_run_ms']):.2%}"
              for key in ("sp_inference_ms", "sp_checkpoint_ms"))]


def shown(record: Record) -> list[Sample]:
    return [x for x in record.samples if x.seconds == 60 or x.seconds >= 300]


def main(site: Site, options: argparse.Namespace) -> None:
    programs = [REAL[name] for name in options.programs]
    results = series.run(site, options, series.pairs(programs, ["afl-sp"]))
    rows, wrong, memory, minutes = [], [], [], []
    for program in programs:
        assert program.source
        source = sources.fetch(site.work, program.source)
        for record in results[program.name, "afl-sp"]:
            state = record.state()
            misses = [x for x in state["variables"] if not is_in_source(x, source)]
            wrong += [f"- not found: `{x['name']}` at {x['file']}:{x['line']}" for x in misses]
            rows.append([program.name, stats.figure(record.samples[-1].executions), *upkeep(record),
                         f"{len(state['variables']):,}", f"{len(misses):,}"])
            memory.append([program.name, *(f"{x.memory_mb:.0f}" for x in shown(record)),
                           f"{record.samples[-1].peak_memory_mb:.0f}"])
            minutes = [f"{x.seconds / 60:g} min" for x in shown(record)]
    header = ["Program", "Executions", "States held", "Greatest fall", "Planning", "Checkpoints",
              "Variables", "Not at their line"]
    report.publish(site, "soak", report.table(header, rows),
                   report.table(["Resident MB", *minutes, "Peak"], memory),
                   details=["\n".join(wrong)], trials=results)
