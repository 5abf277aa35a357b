"""Executions per second while fuzzing, against AFL++ and libFuzzer on the same harnesses."""
import argparse

from .. import fuzzers, report, series, stats
from ..programs import EMPTY_HARNESS, JSONCPP, NLOHMANN_JSON
from ..site import Site

PROGRAMS = {x.name: x for x in (JSONCPP, NLOHMANN_JSON, EMPTY_HARNESS)}


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=10, trials=3, programs=PROGRAMS,
                       fuzzer_names=("afl-sp", *fuzzers.PEERS))


def main(site: Site, options: argparse.Namespace) -> None:
    programs = [PROGRAMS[name] for name in options.programs]
    results = series.run(site, options, series.pairs(programs, options.fuzzers))

    def rates(program: str, fuzzer: str) -> list[float]:
        return [x.exec_rate for x in results.get((program, fuzzer), [])]

    def lengths(program: str) -> str:
        return ", ".join(stats.middle([round(x.mean_length) for x in results[program, fuzzer]])
                         for fuzzer in options.fuzzers)

    def against(peer: str) -> str:
        times = stats.times([(rates(x, "afl-sp"), rates(x, peer)) for x in real])
        return f"{times} times {report.title(peer)}'s"

    real = [x for x in options.programs if x != EMPTY_HARNESS.name]
    rows = [[x, *(stats.spread(rates(x, fuzzer)) for fuzzer in options.fuzzers),
             *(stats.ratio(rates(x, "afl-sp"), rates(x, peer)) for peer in fuzzers.PEERS),
             lengths(x)] for x in options.programs]
    header = ["exec/s", *map(report.title, options.fuzzers),
              *(f"Times {report.title(x)}" for x in fuzzers.PEERS), "Mean lengths"]
    report.publish(site, "speed", report.table(header, rows), trials=results, headline=[
        f"Executions per second on the harnesses of {len(real)} JSON parsers",
        "; ".join(map(against, fuzzers.PEERS))])
