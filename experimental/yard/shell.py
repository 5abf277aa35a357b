"""Running tools, and taking turns with other processes."""
import fcntl
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator, Mapping

ROOT = Path(__file__).resolve().parents[2]

Word = str | Path | int
Environment = Mapping[str, str]


class Failure(Exception):
    """A benchmark cannot go on. The text gives the cause and, where known, the cure."""


@contextmanager
def as_command() -> Iterator[None]:
    """Ends with one line on a Failure or a signal. SIGTERM unwinds as Ctrl-C does, so that what was
    started is ended too."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except Failure as failure:
        sys.exit(f"error: {failure}")
    except KeyboardInterrupt:
        sys.exit("stopped: run the same command to go on")


def environment(extra: Environment | None = None) -> dict[str, str]:
    """The caller's environment, less any setting that would change a result."""
    clean = {name: value for name, value in os.environ.items()
             if not name.startswith(("AFL_", "IJON_")) and "SAN_OPTIONS" not in name}
    return {**clean, **(extra or {})}


def run(*command: Word, cwd: Path | None = None, env: Environment | None = None) -> str:
    """Returns the command's standard output, or raises Failure with all that it printed."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, cwd=cwd, env=environment(env), stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise Failure(f"{words[0]} is missing: run `make deps-bench all`") from None
    if done.returncode:
        raise Failure(f"`{' '.join(words)[:600]}` ended with {done.returncode}:\n"
                      f"{(done.stdout + done.stderr)[-3000:]}")
    return done.stdout


def commit_of(checkout: Path) -> str:
    try:
        return run("git", "describe", "--always", "--dirty", "--abbrev=8", cwd=checkout).strip()
    except Failure:
        return "unknown"


def say(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, flush=True)


@contextmanager
def locked(path: Path, *, wait: bool = True, shared: bool = False) -> Iterator[bool]:
    """Holds the same kind of lock as flock(1), and says whether it got it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        held = False
        with suppress(BlockingIOError):
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) |
                        (0 if wait else fcntl.LOCK_NB))
            held = True
        yield held
