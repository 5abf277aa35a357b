"""Whether doing what `afl-sp-report --blockers` advises raises coverage, in three real programs.

A first campaign gives the blockers. Trials then go on from its queue, with the harness as it is and
with one of the first three cures carried out, in the fewest lines that do what it says.
"""
import argparse
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

from .. import builds, programs, report, score, series, sources, stats
from ..programs import Program
from ..record import Record
from ..shell import run
from ..site import Site
from ..stateful_programs import mbedtls, nghttp2

FIRST_SECONDS = 60


def libpng_cured(folder: Path) -> None:
    sources.libpng(folder)
    sources.rename(folder / "contrib/oss-fuzz/libpng_read_fuzzer.cc", "png_set_gray_to_rgb(",
                   "png_color_16 black = {}; png_set_background(png_handler.png_ptr, &black, "
                   "PNG_BACKGROUND_GAMMA_SCREEN, 0, 1.0); png_set_gray_to_rgb(")


def nghttp2_cured(folder: Path) -> None:
    nghttp2.nghttp2(folder)
    receive = "nghttp2_session_mem_recv(session, data, size);"
    sources.rename(folder / "fuzz/fuzz_target.cc", receive, f"""{receive}
        nghttp2_nv field{{(uint8_t *)"name", (uint8_t *)"value", 4, 5, 0}};
        nghttp2_submit_trailer(session, 1, &field, 1);""")


def mbedtls_cured(folder: Path) -> None:
    mbedtls.mbedtls(folder)
    sources.rename(folder / mbedtls.HARNESS, "MBEDTLS_SSL_IS_CLIENT",
                   "options >> 8 == 0xff ? MBEDTLS_SSL_IS_SERVER : MBEDTLS_SSL_IS_CLIENT")


@dataclass(frozen=True)
class Case:
    program: Program
    cured_source: Callable[[Path], None]
    advice: str  # A regular expression for the blocker whose cure that carries out.
    action: str

    def cured(self) -> Program:
        return replace(self.program, name=f"{self.program.name}-cured", source=self.cured_source)


CASES = {
    "libpng": Case(programs.LIBPNG, libpng_cured, r"call png_set_background\(\)",
                   "calls `png_set_background()`"),
    "nghttp2": Case(nghttp2.STATEFUL.program, nghttp2_cured, r"call nghttp2_submit_trailer\(\)",
                    "calls `nghttp2_submit_trailer()`"),
    "mbedtls": Case(mbedtls.STATEFUL.program, mbedtls_cured,
                    r"config\.endpoint .*let the input choose",
                    "lets the input choose the endpoint")}


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=30, trials=5, programs=CASES)


def place_of(site: Site, case: Case, first: Record) -> list[str]:
    """Where the report lists the advice, and the lines that it says are hidden there."""
    text = run(site.checkout / "afl-sp-report", "--blockers", first.folder / "out")
    for number, item in enumerate(re.split(r"\n(?=\S+:\d+  in )", text)[1:], 1):
        hidden = re.search(r"hides (\d+) line", item)
        if hidden and re.search(case.advice, " ".join(item.split())):
            return [str(number), f"{int(hidden[1]):,}"]
    return ["not listed", stats.MISSING]


def branches(site: Site, program: Program, record: Record) -> int:
    """In a build with the same harness. A queue holds its seeds."""
    assert program.source
    target = site.peer_build(program, builds.LLVM_COV)
    with tempfile.TemporaryDirectory() as profiles:
        score.replay(program, target, sorted(record.folder.glob("out/default/queue/id:*")),
                     Path(profiles))
        return score.covered(target, [sources.fetch(site.work, program.source)], Path(profiles))


def main(site: Site, options: argparse.Namespace) -> None:
    rows, kept = [], {}
    for name in options.programs:
        case = CASES[name]
        firsts = series.run(site, argparse.Namespace(**{**vars(options), "trials": 1}),
                            [(case.program, "afl-sp")], seconds=FIRST_SECONDS)
        for first in firsts[case.program.name, "afl-sp"]:
            sides = [x.with_seeds("again", first.folder / "out/default/queue")
                     for x in (case.program, case.cured())]
            results = series.run(site, options, series.pairs(sides, ["afl-sp"]))
            plain, cured = ([branches(site, x, record) for record in results[x.name, "afl-sp"]]
                            for x in sides)
            rows.append([name, *place_of(site, case, first), case.action, stats.spread(plain),
                         stats.spread(cured), *stats.comparison(cured, plain)[:2]])
            kept.update({**firsts, **results})
    report.publish(site, "blockers", report.table(
        ["Program", "Blocker's place", "Lines that it hides", "The harness then",
         "Branches without", "With", "Gain", "p"], rows), trials=kept)
