"""Counts the branches that a corpus covers, with one llvm-cov build for every fuzzer."""
import json
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Sequence

from . import builds, sources, stateful
from .programs import REAL, WITH_MAIN, Program
from .record import Record
from .shell import environment, run
from .site import Site

FILES_PER_REPLAY = 2000  # Keeps a command line within the kernel's limit.


def replay(program: Program, target: Path, files: Sequence[Path], profiles: Path) -> None:
    # %c keeps the counts of a run that dies; %m adds each run to the one profile.
    env = {"LLVM_PROFILE_FILE": f"{profiles}/%c%m.profraw"}
    if program.arguments is None:
        for start in range(0, len(files), FILES_PER_REPLAY):
            run(target, *files[start:start + FILES_PER_REPLAY], env=env)
        return
    for file in files:
        with suppress(subprocess.TimeoutExpired), file.open("rb") as stream:
            subprocess.run([target, *(str(file) if x == "@@" else x for x in program.arguments)],
                           env=environment(env), stdin=stream, stdout=subprocess.DEVNULL,
                           stderr=subprocess.DEVNULL, timeout=5)


def export(target: Path, places: Sequence[Path], profiles: Path, form: str) -> str:
    merged = profiles / "merged"
    run("llvm-profdata", "merge", "-sparse", *profiles.glob("*.profraw"), "-o", merged)
    return run("llvm-cov", "export", form, f"-instr-profile={merged}", target, *places)


def covered(target: Path, places: Sequence[Path], profiles: Path) -> int:
    summary = export(target, places, profiles, "-summary-only")
    return int(json.loads(summary)["data"][0]["totals"]["branches"]["covered"])


def growth(site: Site, variant: Program, steps: Sequence[Sequence[Path]]) -> list[int]:
    """The branches covered after each further list of files, on top of the seeds."""
    known = (*REAL.values(), *WITH_MAIN.values(),
             *(x.program for x in stateful.everything().values()))
    program = next(x for x in known if x.source is variant.source)
    assert program.source
    target = site.peer_build(program, builds.LLVM_COV)
    source = sources.fetch(site.work, program.source)
    counts: list[int] = []
    with tempfile.TemporaryDirectory() as profiles:
        replay(program, target, sorted(site.seeds(variant).iterdir()), Path(profiles))
        for files in steps:
            replay(program, target, files, Path(profiles))
            unchanged = counts and not files
            counts.append(counts[-1] if unchanged else covered(target, [source], Path(profiles)))
    return counts


def score(site: Site, program: Program, record: Record) -> None:
    if record.samples[-1].branches is not None:
        return
    steps = [sorted(record.snapshot(sample).iterdir()) for sample in record.samples]
    for sample, branches in zip(record.samples, growth(site, program, steps)):
        sample.branches = branches
    record.save()
