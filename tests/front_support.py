"""Fuzzers that run in the background, for the tests of afl-fuzz as a process."""
import contextlib
import subprocess
from pathlib import Path

import pytest

from support import FUZZ, PATIENCE, TARGETS, build, environment, saved, stats, wait_until

GATE = TARGETS / "front" / "gate.c"
SECRET = b"OPEN SESAME"
CRASHES = {"GATE_CRASHES": "1"}


@pytest.fixture(scope="session")
def gate(tmp_path_factory):
    return build(tmp_path_factory.mktemp("gate"), GATE)


class Running(subprocess.Popen):
    def __init__(self, log, *arguments, program=FUZZ, env=None, **keywords):
        self.log = Path(log)
        with self.log.open("wb") as file:
            super().__init__([str(word) for word in (program, *arguments)], env=environment(env),
                             **{"stdin": subprocess.DEVNULL, "stdout": file,
                                "stderr": subprocess.STDOUT, **keywords})

    def __exit__(self, *_):
        self.kill()
        self.wait()

    def printed(self):
        return self.log.read_text(errors="replace")

    def wait_for(self, condition, what):
        def met():
            ended = self.poll() is not None
            assert condition() or not ended, f"ended before {what}:\n{self.printed()}"
            return condition()
        wait_until(met, what)

    def wait_ready(self):
        self.wait_for(lambda: "All set and ready to roll" in self.printed(), "the start")

    def stop(self, signal):
        self.send_signal(signal)
        return self.wait(PATIENCE)


def contents(instance, shelf="queue"):
    return [path.read_bytes() for path in saved(instance, shelf)]


def counter(instance, key):
    return int(stats(instance)[key])


def processes_naming(path):
    """The living processes with this path in their command line."""
    found = []
    for entry in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if str(path).encode() in entry.read_bytes():
                found.append(int(entry.parent.name))
    return found
