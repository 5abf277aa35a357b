"""Replaying one corpus through afl-fuzz's executor, against a bare loop over the same build."""
import argparse
from dataclasses import replace
from pathlib import Path
from statistics import mean

from .. import builds, report, series, stats
from ..fuzzers import AflPlusPlus
from ..programs import NATIVE, REAL, Program
from ..shell import Word, run
from ..site import Site
from ..trial import Trial

HARNESSES = {name: x for name, x in REAL.items() if x.arguments is None}


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=5, trials=15, programs=HARNESSES)
    parser.add_argument("--each", default="0.2", help="seconds for each replay (default: 0.2)")


def measure(site: Site, program: Program, corpus: Path, options: argparse.Namespace) -> list[str]:
    folder = site.results / "builds"
    folder.mkdir(parents=True, exist_ok=True)
    library = site.checkout / "build/libsp.a"
    compile_c: list[Word] = ["clang", "-O2", "-D_GNU_SOURCE", f"-I{site.checkout}"]
    run(*compile_c, NATIVE / "executor_loop.c", library, "-ljansson", "-lxxhash", "-lz", "-lm",
        "-o", folder / "executor_loop")
    run(*compile_c, "-c", NATIVE / "bare_loop.c", "-o", folder / "bare_loop.o")
    tools = builds.afl_sp(site.checkout)
    bare = site.our_build(program, replace(tools, driver=(f"{folder}/bare_loop.o", str(library)),
                                           executable="bare_loop"))
    commands: list[list[Word]] = [
        [folder / "executor_loop", corpus, options.each, folder / "input", site.our_build(program)],
        [bare, corpus, options.each]]
    with site.core_to_ourselves():
        ours, limit = zip(*([float(run(*site.pinned(), *x)) for x in commands]
                            for _ in range(options.trials)))
    # Ratios of neighbouring measurements cancel a machine's changes of speed.
    return [stats.middle(ours), stats.middle(limit),
            stats.spread([a / b for a, b in zip(ours, limit)])]


def main(site: Site, options: argparse.Namespace) -> None:
    rows = []
    for program in (HARNESSES[name] for name in options.programs):
        # The corpus is a peer's, so that it owes nothing to our own engine.
        record = series.obtain(site, Trial(program, AflPlusPlus(), options.seconds, 1))
        corpus = record.folder / "snapshots"
        sizes = [x.stat().st_size for x in corpus.glob("*/*")]
        rows.append([program.name, len(sizes), stats.figure(mean(sizes)),
                     *measure(site, program, corpus, options)])
    header = ["Program", "Inputs", "Mean length", "Executor, exec/s", "Bare loop, exec/s", "Ratio"]
    report.publish(site, "replay", report.table(header, rows))
