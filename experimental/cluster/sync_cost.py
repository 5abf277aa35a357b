#!/usr/bin/python3
"""Measures what syncing costs one instance among many simulated peers.

Each peer has a queue of distinct entries and keeps adding to it. The first run reads all that is
there; the second resumes, and so reads only what is new. Peers with an index also keep changing
their learnt state, which is taken from a short real run.
"""
import argparse
import itertools
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from rig import counter, lay_out_image, run


class Peer:
    def __init__(self, folder: Path, indexed: bool, frontiers: list[bytes]) -> None:
        self.folder, self.indexed, self.count = folder, indexed, 0
        self.frontiers = itertools.cycle(frontiers)
        (folder / "queue").mkdir(parents=True)
        self.note(f"afl-sp-index 1 {random.getrandbits(64):016x}")

    def note(self, line: str) -> None:
        if self.indexed:
            with (self.folder / "sp_index").open("a") as index:
                print(line, file=index)

    def find(self) -> None:
        name = f"id:{self.count:06},src:000000,time:0,execs:0,op:havoc"
        (self.folder / "queue" / name).write_bytes(random.randbytes(64))
        self.note(f"{random.getrandbits(64):016x} {name}")
        self.count += 1

    def publish(self) -> None:
        if self.indexed:
            (self.folder / ".frontier").write_bytes(next(self.frontiers))
            (self.folder / ".frontier").rename(self.folder / "sp_frontier")


def real_frontiers(root: Path) -> list[bytes]:
    run("afl-sp-fuzz", "-j", 2, "-V", 4, "-i", root / "fuzz/seeds", "-o", root / "donors", "--",
        root / "fuzz/target")
    return [(root / "donors" / name / "sp_frontier").read_bytes()
            for name in ("default", "default-2")]


def measure(root: Path, peers: list[Peer], seconds: int, finds_per_second: float) -> str:
    instance = root / "out" / "measured"
    with subprocess.Popen(["afl-sp-fuzz", "-S", instance.name, "-i", root / "fuzz/seeds", "-o",
                           root / "out", "-V", str(seconds), "--", root / "fuzz/target"],
                          env={**os.environ, "AFL_AUTORESUME": "1"},
                          stdout=subprocess.DEVNULL) as fuzzer:
        while fuzzer.poll() is None:
            random.choice(peers).find()
            for peer in random.sample(peers, len(peers) // 5):
                peer.publish()
            time.sleep(1 / finds_per_second)
    if fuzzer.returncode:
        raise SystemExit("afl-fuzz failed")
    read = sum(int.from_bytes(cursor.read_bytes()[:4], "little")
               for cursor in (instance / ".synced").iterdir())
    spent_ms = counter(instance, "sp_sync_ms")
    return (f"{spent_ms} ms in sync, {spent_ms / seconds / 10:.2f}% of {seconds} s; "
            f"{read} of {sum(peer.count for peer in peers)} entries read so far")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=int, default=50)
    parser.add_argument("--entries", type=int, default=2000)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--finds-per-second", type=float, default=10, help="by all peers together")
    parser.add_argument("--no-index", action="store_true", help="peers like AFL++'s")
    arguments = parser.parse_args()
    random.seed(1)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        lay_out_image(root)
        frontiers = [] if arguments.no_index else real_frontiers(root)
        peers = [Peer(root / "out" / f"peer-{number}", not arguments.no_index, frontiers)
                 for number in range(arguments.peers)]
        for peer in peers:
            for _ in range(arguments.entries):
                peer.find()
        for name in ("joining", "resumed"):
            print(f"{name}: {measure(root, peers, arguments.seconds, arguments.finds_per_second)}")


if __name__ == "__main__":
    main()
