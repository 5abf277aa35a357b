"""The time that afl-cmin takes on a large corpus, against AFL++'s, and what each keeps."""
import argparse
import random
import shutil
import tempfile
import time
from pathlib import Path

from .. import builds, report, stats
from ..programs import REAL, Program
from ..shell import Word, run
from ..site import Site

PEER_ENV = {"AFL_ALLOW_TMP": "1", "AFL_PATH": "/usr/bin", "PATH": "/usr/bin:/bin"}


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--programs", nargs="+", default=["jsoncpp", "readelf"], choices=REAL, metavar="NAME")
    add("--files", type=int, default=10_000, help="size of the corpus (default: 10000)")
    add("--trials", type=int, default=3, help="trials of each kind (default: 3)")


def make_corpus(program: Program, folder: Path, count: int) -> None:
    """Each file is a seed with a few bytes changed, and perhaps a piece removed."""
    chance = random.Random(1)
    seeds = [x.read_bytes() for x in sorted(program.seeds.iterdir())]
    folder.mkdir()
    for number in range(count):
        data = bytearray(chance.choice(seeds))
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.choice(data)
        cut = chance.randrange(1, len(data) + 1)
        del data[cut:cut + chance.choice([0, 0, 1, 8])]
        (folder / f"{number:06}").write_bytes(data)


def measure(site: Site, program: Program, scratch: Path,
            options: argparse.Namespace) -> list[list[object]]:
    corpus, kept = scratch / "corpus", scratch / "kept"
    make_corpus(program, corpus, options.files)
    peer_build = site.peer_build(program, builds.AFLPP)
    arguments = program.arguments or ()
    contenders = {"AFL++": (Path("/usr/bin/afl-cmin"), peer_build),
                  "afl-sp on AFL++'s build": (site.checkout / "afl-cmin", peer_build),
                  "afl-sp": (site.checkout / "afl-cmin", site.our_build(program))}

    def edges(folder: Path) -> int:
        run(site.checkout / "afl-showmap", "-C", "-t", 1000, "-i", folder, "-o", scratch / "edges",
            "--", peer_build, *arguments, cwd=scratch)
        return len((scratch / "edges").read_text().splitlines())

    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    outcome = {}
    for _ in range(options.trials):
        for name, (tool, target) in contenders.items():
            shutil.rmtree(kept, ignore_errors=True)
            command: list[Word] = [tool, "-t", 1000, "-i", corpus, "-o", kept, "--", target]
            with site.core_to_ourselves():
                began = time.monotonic()
                run(*site.pinned(), *command, *arguments, cwd=scratch, env=PEER_ENV)
                seconds[name].append(time.monotonic() - began)
            outcome[name] = len(list(kept.iterdir())), edges(kept)
    in_all = edges(corpus)
    return [[program.name, name, stats.spread(times), stats.ratio(seconds["AFL++"], times),
             outcome[name][0], f"{outcome[name][1]} of {in_all}"]
            for name, times in seconds.items()]


def main(site: Site, options: argparse.Namespace) -> None:
    rows = []
    for name in options.programs:
        with tempfile.TemporaryDirectory() as scratch:
            rows += measure(site, REAL[name], Path(scratch), options)
    header = ["Program", "afl-cmin", "Seconds", "Times as fast", "Files kept", "Edges kept"]
    report.publish(site, "cmin", report.table(header, rows))
