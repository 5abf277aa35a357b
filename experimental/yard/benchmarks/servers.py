"""Network servers as they are, against AFL++ with a socket shim that forks at accept()."""
import argparse
import json
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean, median
from typing import Sequence

from .. import builds, report, score, series, sources, stats
from ..meters import afl_stats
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


def count(site: Site, server: Server | None, fuzzer: str, record: Record) -> dict[str, int]:
    """The final corpus's branches: all, and those in the files that mosquitto's harness is for."""
    saved, queue = record.folder / "branches.json", record.folder / "out/default/queue"
    if not saved.exists():
        program = server or HARNESS
        assert program.source
        source = sources.fetch(site.work, program.source)
        with tempfile.TemporaryDirectory() as folder:
            profiles = Path(folder)
            if server:
                target = replay(site, server, fuzzer, queue, profiles)
            else:
                target = site.peer_build(HARNESS, builds.LLVM_COV)
                score.replay(HARNESS, target, sorted(queue.glob("id*")), profiles)
            counts = {"all": score.covered(target, [source], profiles)}
            if program.name.startswith("mosquitto"):
                counts["logic"] = score.covered(target, builds.matching(LOGIC, source), profiles)
        saved.write_text(json.dumps(counts))
    return dict(json.loads(saved.read_text()))


def compared(rows: Sequence[tuple[str, stats.Values, stats.Values]], unit: str) -> str:
    ratios = [median(ours) / median(theirs) for _, ours, theirs in rows if ours and theirs]
    mean = f"{geometric_mean(ratios):.2f}" if len(ratios) == len(rows) else stats.MISSING
    return report.table(["Server", f"afl-sp, {unit}", "AFL++", "Times", "p"], [
        *([name, stats.spread(ours), stats.spread(theirs), stats.ratio(ours, theirs),
           stats.comparison(ours, theirs)[1]] for name, ours, theirs in rows),
        ["Geometric mean", "", "", mean, ""]])


def state(server: Server, records: Sequence[Record]) -> list[str]:
    ranks = [best_rank(x.state(), server.state) for x in records if server.state]
    return [server.name, ", ".join(server.state) or stats.MISSING,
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
    results = series.run(site, options, wanted + [(HARNESS, OURS)] * with_harness)

    def records(server: Server, fuzzer: str) -> list[Record]:
        return results.get((server.name, fuzzer), [])

    def branches(server: Server, fuzzer: str, part: str = "all") -> list[int]:
        return [count(site, server, fuzzer, x)[part] for x in records(server, fuzzer)]

    parts = [
        compared([(x.name, [r.exec_rate for r in records(x, OURS)],
                   [r.exec_rate for r in records(x, THEIRS)]) for x in servers], "sessions/s"),
        compared([(x.name, branches(x, OURS), branches(x, THEIRS)) for x in servers], "branches"),
        report.table(["Server", "State variable", "Rank", "Stability, %"],
                     [state(x, records(x, OURS)) for x in servers])]
    if with_harness:
        ours = branches(SERVERS["mosquitto"], OURS, "logic")
        harness = [count(site, None, OURS, x)["logic"] for x in results[HARNESS.name, OURS]]
        parts.append(report.table(
            ["Branches in the broker's logic", "Under its harness", "Difference", "p"],
            [[stats.spread(ours), stats.spread(harness), *stats.comparison(ours, harness)[:2]]]))
    report.publish(site, "servers", *parts, report.provenance(results))
