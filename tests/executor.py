"""Calls the executor's interface from tests, through targets/runtime/drive.c."""
import functools
import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

from support import CC, ROOT, TARGETS, environment, run

SOURCES = TARGETS / "runtime"
ALL, FIRST, TRACE, COMPARES, FRESH, FORKED, TRANSCRIBE = 1, 2, 4, 8, 16, 64, 1024
PLANNED, MARK, MAX = range(3)
TUPLE, EXTREME, HISTORY, ACCEPTED, EDGES = range(5)
STATE_BASE = 1 << 23

BUILDS = {
    "harness": ["-fsanitize=fuzzer"],
    "plain": ["-DPLAIN"],
    "destructor": ["-DPLAIN", "-DDESTRUCTOR"],
    "plain-off": ["-DPLAIN", "-DSTART_OFF"],
    "harness-off": ["-fsanitize=fuzzer", "-DSTART_OFF"],
    "loop": ["-DLOOP"],
    "shared": ["-DSHARED"],
    "static": ["-fsanitize=fuzzer", "-static", "-DSTATIC", "-Wl,--gc-sections"],
    **{kind: [f"-fsanitize=fuzzer,{kind}"]
       for kind in ("address", "memory", "thread", "undefined")},
    "mutator": ["-fsanitize=fuzzer"],
    "one.so": ["-shared", "-DNAME=one"],
    "two.so": ["-shared", "-DNAME=two"],
}


class Workshop:
    """Builds each program once."""

    def __init__(self, folder):
        self.folder = folder

    @functools.cache
    def __getitem__(self, name):
        program = self.folder / name
        if name == "drive":
            run("cc", "-D_GNU_SOURCE", f"-I{ROOT}", SOURCES / "drive.c", ROOT / "build/libsp.a",
                "-lxxhash", "-lz", "-o", program)
        else:
            source = "library" if ".so" in name else name if name == "mutator" else "acts"
            run(CC, "-O1", SOURCES / f"{source}.c", *BUILDS[name], "-pthread", "-o", program)
        return program


class Executor:
    def __init__(self, drive, folder, *command, env=None, launcher=()):
        self.notes = []
        self.process = subprocess.Popen(
            [*launcher, drive, "-f", folder / "input", *map(str, command)], cwd=folder, text=True,
            env=environment(env), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            start_new_session=True)

    def close(self):
        self.process.communicate()

    def send(self, *words):
        print(*words, file=self.process.stdin, flush=True)

    def receive(self):
        """A note may arrive in the middle of an answer."""
        text = ""
        while True:
            line = self.process.stdout.readline()
            assert line, f"the executor ended: {self.notes} {text}"
            before, mark, note = line.partition("[!]")
            text += before
            if not mark:
                return json.loads(text)
            self.notes.append(note)

    def call(self, *words):
        self.send(*words)
        return self.receive()

    def add(self, *inputs):
        for data in inputs:
            assert self.call("add", 1, data.hex()) == 1

    def results(self):
        *results, self.ran = self.receive()
        return [SimpleNamespace(**{**r, "input": bytes.fromhex(r["input"]), "hits": dict(r["hits"]),
                                   "history": [bytes.fromhex(h) for h in r["history"]]})
                for r in results]

    def run(self, *inputs, flags=0, wanted=0):
        self.add(*inputs)
        self.send("run", wanted, flags)
        return self.results()

    def one(self, data, flags=ALL):
        result, = self.run(data, flags=flags)
        return result

    def outcomes(self, *inputs):
        return [result.outcome for result in self.run(*inputs, flags=ALL)]

    def info(self):
        return SimpleNamespace(**self.call("info"))

    def sites(self, variable):
        return [site for site, name in enumerate(self.info().sites) if name == variable]

    def plan(self, variable, kind=TUPLE):
        self.call("plan", kind, *self.sites(variable))
        self.call("known", PLANNED)


def processes_in(folder):
    """The live processes that work in a test's folder: pid to (name, parent)."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(entry / "cwd") == str(folder):
                head, _, tail = (entry / "stat").read_text().rpartition(")")
                found[int(entry.name)] = (head.partition("(")[2], int(tail.split()[1]))
        except OSError:
            pass
    return found
