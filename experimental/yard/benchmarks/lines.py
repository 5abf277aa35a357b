"""How well the lines of `afl-sp-report --lcov` agree with llvm-cov's, on the same queue."""
import argparse
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from .. import builds, programs, report, score, series, sources, unpatched
from ..programs import Program
from ..record import Record
from ..shell import Failure, run
from ..site import Site

PROGRAMS = {"libpng": programs.LIBPNG, "nghttp2": replace(unpatched.NGHTTP2, name="nghttp2-plain"),
            "libxml2": unpatched.LIBXML2, "jsoncpp": programs.JSONCPP}

Place = tuple[Path, int]
Lines = dict[Place, bool]  # Whether each ran.

# By what we and llvm-cov say of a line; None where one does not list it.
KINDS = {(True, False): "Ran only for us", (False, True): "Ran only for llvm-cov",
         (True, None): "Listed only by us: ran", (False, None): "Listed only by us: not run",
         (None, True): "Listed only by llvm-cov: ran",
         (None, False): "Listed only by llvm-cov: not run"}


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=20, trials=1, programs=PROGRAMS)


def read_lcov(text: str, source: Path) -> Lines:
    """Those of the files below `source`, from which relative paths start."""
    lines: Lines = {}
    file = None
    for key, _, value in (x.partition(":") for x in text.splitlines()):
        if key == "SF":
            path = (source / value).resolve()
            file = path.relative_to(source) if path.is_relative_to(source) else None
        elif key == "DA" and file:
            number, count = map(int, value.split(",")[:2])
            lines[file, number] = lines.get((file, number), False) or count > 0
    return lines


def our_lines(site: Site, record: Record, source: Path) -> Lines:
    lcov = record.folder / "afl-sp.lcov"
    run(site.checkout / "afl-sp-report", "--lcov", lcov, record.folder / "out", cwd=source)
    return read_lcov(lcov.read_text(errors="replace"), source)


def their_lines(site: Site, program: Program, record: Record, source: Path) -> Lines:
    target = site.peer_build(program, builds.LLVM_COV)
    with tempfile.TemporaryDirectory() as profiles:
        score.replay(program, target, sorted(record.folder.glob("out/default/queue/id:*")),
                     Path(profiles))
        return read_lcov(score.export(target, [source], Path(profiles), "-format=lcov"), source)


def differences(ours: Lines, theirs: Lines) -> dict[Place, str]:
    return {x: KINDS[pair] for x in sorted(ours.keys() | theirs.keys())
            if (pair := (ours.get(x), theirs.get(x))) in KINDS}


def listing(different: dict[Place, str], source: Path) -> str:
    """With each line's text, kind by kind."""
    texts = {x: (source / x).read_text("latin-1").split("\n") for x in {x for x, _ in different}}
    return "".join(f"{kind}\t{file}:{number}\t{''.join(texts[file][number - 1:number]).strip()}\n"
                   for kind in KINDS.values() for (file, number), x in different.items()
                   if x == kind)


def compare(site: Site, program: Program, record: Record) -> list[str]:
    assert program.source
    source = sources.fetch(site.work, program.source)
    ours, theirs = our_lines(site, record, source), their_lines(site, program, record, source)
    if not (both := ours.keys() & theirs.keys()):
        raise Failure(f"no line of {source} is listed by both: see {record.folder}/afl-sp.lcov")
    different = differences(ours, theirs)
    kept = site.results / "lines" / f"{program.name}-{record.folder.name}.tsv"
    kept.parent.mkdir(exist_ok=True)
    kept.write_text(listing(different, source))
    counts = Counter(different.values())
    return [f"{len(both):,}", f"{sum(theirs[x] for x in both):,}",
            f"{len(both - different.keys()) / len(both):.2%}",
            *(f"{counts[x]:,}" for x in KINDS.values())]


def main(site: Site, options: argparse.Namespace) -> None:
    chosen = {name: PROGRAMS[name] for name in options.programs}
    results = series.run(site, options, series.pairs(chosen.values(), ["afl-sp"]))
    rows = [[name, *compare(site, program, record)] for name, program in chosen.items()
            for record in results[program.name, "afl-sp"]]
    report.publish(site, "lines", report.table(
        ["Program", "Listed by both", "Of those, ran for llvm-cov", "Agree", *KINDS.values()],
        rows), details=["The lines that differ are in lines/, with their text."], trials=results)
