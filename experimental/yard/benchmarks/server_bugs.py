"""Bugs in servers: the time to the one in testcases/servers/vault, and what ASan finds in mosquitto
without Debian's patches."""
import argparse
import json
from typing import Iterator

from .. import report, series
from ..record import Record
from ..servers import UNPATCHED_MOSQUITTO, VAULT
from ..site import Site

PROGRAMS = {x.name: x for x in (VAULT, UNPATCHED_MOSQUITTO)}


def findings(record: Record) -> Iterator[list[str]]:
    summary = record.folder / "out/default/triage/summary.json"
    for group in json.loads(summary.read_text())["groups"] if summary.exists() else ():
        yield [record.folder.parent.parent.name, record.folder.name, group["kind"],
               group["signature"]]


def add_options(parser: argparse.ArgumentParser) -> None:
    series.add_options(parser, seconds=60, trials=5, programs=PROGRAMS)


def main(site: Site, options: argparse.Namespace) -> None:
    wanted = series.pairs([PROGRAMS[name] for name in options.programs], ["afl-sp"])
    results = series.run(site, options, wanted, until_crash=True)
    found = [row for records in results.values() for record in records for row in findings(record)]
    report.publish(site, "server_bugs", report.solved(results, options.seconds),
                   details=[report.table(["Program", "Trial", "Kind", "Stack"], found)],
                   trials=results)
