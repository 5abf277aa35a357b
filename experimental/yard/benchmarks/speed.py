"""Executions per second while fuzzing, against AFL++ and libFuzzer on the same harnesses."""
import argparse

from .. import fuzzers, report, series, stats
from ..programs import EMPTY_HARNESS, JSONCPP, NLOHMANN_JSON
from ..site import Site

PROGRAMS = {x.name: x for x in (EMPTY_HARNESS, JSONCPP, NLOHMANN_JSON)}


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=10, trials=3, programs=PROGRAMS,
                       fuzzer_names=("afl-sp", *fuzzers.PEERS))


def main(site: Site, options: argparse.Namespace) -> None:
    programs = [PROGRAMS[name] for name in options.programs]
    results = series.run(site, options, series.pairs(programs, options.fuzzers))

    def rates(program: str, fuzzer: str) -> list[float]:
        return [x.exec_rate for x in results.get((program, fuzzer), [])]

    rows = [[program, fuzzer, stats.spread(rates(program, fuzzer)),
             stats.middle([x.mean_length for x in records]),
             *(stats.ratio(rates(program, fuzzer), rates(program, x)) for x in fuzzers.PEERS)]
            for (program, fuzzer), records in results.items() if records]
    header = ["Program", "Fuzzer", "exec/s", "Mean length", *(f"Times {x}" for x in fuzzers.PEERS)]
    report.publish(site, "speed", report.table(header, rows), report.provenance(results))
