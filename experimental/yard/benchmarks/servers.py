"""Network servers as they are, against AFL++ with a socket shim that forks at accept()."""
import argparse
import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from .. import builds, report, score, series, sources, stats
from ..meters import afl_stats
from ..programs import Program
from ..record import Record
from ..servers import SERVERS, Server
from ..shell import run
from ..site import Site
from ..stateful_programs.mosquitto import LOGIC, STATEFUL
from .state import best_rank

HARNESS = replace(STATEFUL.program, name="mosquitto-harness", build_name="mosquitto")
OURS, THEIRS = "afl-sp", "afl++"


def replay(site: Site, server: Server, fuzzer: str, queue: Path, profiles: Path) -> Path:
    """Runs a corpus as it was fuzzed, in a build for llvm-cov, which is returned."""
    env = {"LLVM_PROFILE_FILE": f"{profiles}/%c%m.profraw", "AFL_TMPDIR": str(profiles),
           "AFL_SP_REAL_FILES": "1"}
    if fuzzer == THEIRS:
        server = server.under_shim(site.work)
        target = site.peer_build(server, builds.LLVM_COV)
        command = ["sh", "-c", 'for file in "$0"/id*; do timeout -s KILL 2 "$@" <"$file"; done; :',
                   str(queue)]
    else:
        target = site.our_build(server, replace(builds.afl_sp(site.checkout), name="afl-sp-cov",
                                                flags=builds.LLVM_COV.flags))
        command = [str(site.checkout / "afl-showmap"), "--net", server.endpoint, "-q", "-t", "2000",
                   "-C", "-i", str(queue), "-o", "map", "--"]
    run(*server.sandbox(), *command, target, *(server.arguments or ()), cwd=profiles, env=env)
    return target


def count(site: Site, program: Program, record: Record) -> dict[str, int]:
    """The final corpus's branches: all, and those in the files that mosquitto's harness is for."""
    saved, queue = record.folder / "branches.json", record.folder / "out/default/queue"
    if not saved.exists():
        assert program.source
        source = sources.fetch(site.work, program.source)
        with tempfile.TemporaryDirectory() as folder:
            profiles = Path(folder)
            if isinstance(program, Server):
                target = replay(site, program, record.folder.parent.name, queue, profiles)
            else:
                target = site.peer_build(HARNESS, builds.LLVM_COV)
                score.replay(HARNESS, target, sorted(queue.glob("id*")), profiles)
            counts = {"all": score.covered(target, [source], profiles)}
            if program.name.startswith("mosquitto"):
                counts["logic"] = score.covered(target, builds.matching(LOGIC, source), profiles)
        saved.write_text(json.dumps(counts))
    return dict(json.loads(saved.read_text()))


def compared(names: Sequence[str], pairs: stats.Pairs, unit: str) -> str:
    return report.table([unit, "afl-sp", "AFL++", "Times", "p"], [
        *([name, *map(stats.spread, pair), stats.ratio(*pair), stats.comparison(*pair)[1]]
          for name, pair in zip(names, pairs)),
        ["Geometric mean", "", "", stats.mean_ratio(pairs), ""]])


def state(server: Server, records: Sequence[Record]) -> list[str]:
    ranks = [best_rank(x.state(), server.state) for x in records if server.state]
    return [", ".join(f"`{x}`" for x in server.state) or stats.MISSING,
            stats.spread([x for x in ranks if x]),
            stats.spread([float(afl_stats(x.folder / "out/default")["stability"].rstrip("%"))
                          for x in records])]


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=120, trials=5, fuzzer_names=(OURS, THEIRS), programs=SERVERS)
    parser.add_argument("--no-harness", action="store_true", help="leave mosquitto's harness out")


def main(site: Site, options: argparse.Namespace) -> None:
    servers = [SERVERS[x] for x in options.programs]
    wanted = series.pairs(servers, options.fuzzers)
    with_harness = "mosquitto" in options.programs and not options.no_harness
    results = series.run(site, options, wanted + [(HARNESS, OURS)] * with_harness, score=count)

    def records(server: Server, fuzzer: str) -> list[Record]:
        return results.get((server.name, fuzzer), [])

    def branches(server: Server, fuzzer: str, part: str = "all") -> list[int]:
        return [count(site, server, x)[part] for x in records(server, fuzzer)]

    def rates(server: Server, fuzzer: str) -> list[float]:
        return [x.exec_rate for x in records(server, fuzzer)]

    names = options.programs
    speeds = [(rates(x, OURS), rates(x, THEIRS)) for x in servers]
    covered = [(branches(x, OURS), branches(x, THEIRS)) for x in servers]
    parts = [compared(names, covered, "Branches"), compared(names, speeds, "Sessions per second"),
             report.table(["Server", "State variables", "Best rank", "Stability, %"],
                          [[name, *state(x, records(x, OURS))] for name, x in zip(names, servers)])]
    if with_harness:
        ours = branches(SERVERS["mosquitto"], OURS, "logic")
        harness = [count(site, HARNESS, x)["logic"] for x in results[HARNESS.name, OURS]]
        parts.append(report.table(
            ["Branches in mosquitto's logic", "Under its harness", "Difference", "p"],
            [[stats.spread(ours), stats.spread(harness), *stats.comparison(ours, harness)[:2]]]))
    report.publish(site, "servers", *parts, trials=results, headline=[
        f"Branches after {options.seconds} s in {len(servers)} unmodified servers, over AFL++ with "
        "a socket shim",
        f"{stats.gains(covered)}, at {stats.times(speeds)} times the sessions per second"])
