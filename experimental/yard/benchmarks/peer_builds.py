"""Executions per second on binaries built by AFL++, against AFL++ on the same files."""
import argparse
import shutil
from dataclasses import replace
from pathlib import Path

from .. import builds, fuzzers, report, series, stats
from ..programs import EMPTY_HARNESS, EMPTY_MAIN, JSONCPP, READELF, Program
from ..site import Site
from ..trial import Trial

PROGRAMS = {x.name: x for x in (EMPTY_HARNESS, EMPTY_MAIN, JSONCPP, READELF)}


class OnPeerBuild(fuzzers.Fuzzer):
    """Neither fuzzer gets a comparison-logging build, so both do the same kind of work."""

    def __init__(self, ours: bool) -> None:
        self.ours = ours
        self.name = "afl-sp-on-peer-build" if ours else "afl++-without-cmplog"

    def prepare(self, site: Site, program: Program) -> fuzzers.Launch:
        fuzz = site.checkout / "afl-fuzz" if self.ours else Path("/usr/bin/afl-fuzz")
        launch = fuzzers.afl_launch(site, [fuzz], site.peer_build(program, builds.AFLPP), program,
                                    {}, fuzzers.package_version("afl++"))
        return replace(launch, version=site.commit()) if self.ours else launch


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=5, trials=3, programs=PROGRAMS)


def main(site: Site, options: argparse.Namespace) -> None:
    both = OnPeerBuild(ours=True), OnPeerBuild(ours=False)
    results: series.Results = {}
    for number in range(1, options.trials + 1):
        for trial in (Trial(PROGRAMS[name], fuzzer, options.seconds, number)
                      for name in options.programs for fuzzer in both):
            if trial.fuzzer.name in options.redo:
                shutil.rmtree(trial.folder(site), ignore_errors=True)
            results.setdefault((trial.program.name, trial.fuzzer.name), []).append(
                series.obtain(site, trial))

    rows = []
    for name in options.programs:
        ours, theirs = ([x.exec_rate for x in results[name, fuzzer.name]] for fuzzer in both)
        lengths = (stats.middle([x.mean_length for x in results[name, y.name]]) for y in both)
        rows.append([name, stats.spread(ours), stats.spread(theirs), stats.ratio(ours, theirs),
                     " and ".join(lengths)])
    header = ["Program", "afl-sp, exec/s", "AFL++, exec/s", "Ratio", "Mean lengths"]
    report.publish(site, "peer_builds", report.table(header, rows), trials=results)
