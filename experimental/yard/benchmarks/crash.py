"""Time from valid seeds to the first ASan crash in the packaged stb_image."""
import argparse
import re
import subprocess
from collections import Counter
from pathlib import Path

from .. import builds, fuzzers, report, series, stats
from ..programs import STB_IMAGE
from ..record import Record
from ..shell import environment
from ..site import Site

PROGRAM = STB_IMAGE.with_asan()


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=60, trials=5, fuzzer_names=("afl-sp", *fuzzers.PEERS))


def diagnosis(judge: Path, record: Record, fuzzer: str) -> str:
    """What ASan says of a trial's first crash, in a fresh process of one build for all."""
    first = min(record.folder.glob(fuzzers.named(fuzzer).crashes), key=lambda x: x.stat().st_mtime)
    done = subprocess.run([judge, first], env=environment(), capture_output=True, text=True,
                          errors="replace")
    found = re.search(r"SUMMARY: AddressSanitizer: (\S+) .* in (\S+)", done.stderr)
    return f"{found[1]} in `{found[2]}`" if found else "NOT REPRODUCED"


def main(site: Site, options: argparse.Namespace) -> None:
    results = series.run(site, options, series.pairs([PROGRAM], options.fuzzers), until_crash=True)
    judge = site.peer_build(PROGRAM, builds.LIBFUZZER)
    rows = []
    for (_, fuzzer), records in results.items():
        bugs = Counter(diagnosis(judge, x, fuzzer) for x in records if x.first_crash is not None)
        times = series.crash_times(records, options.seconds)
        rows.append([fuzzer, stats.finite(times), stats.spread(times),
                     ", ".join(f"{bug} ({count})" for bug, count in bugs.most_common())])
    report.publish(site, "crash", report.table(["Fuzzer", "Crashed", "Seconds", "First bug"], rows),
                   report.provenance(results))
