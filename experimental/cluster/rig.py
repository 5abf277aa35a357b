"""What the cluster checks share: a private network, daemons, and a target to fuzz."""
import contextlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, Iterator

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PATIENCE_SECONDS = 120


def run(*command: object, text: str | None = None) -> str:
    return subprocess.run([str(word) for word in command], input=text, text=True, check=True,
                          stdout=subprocess.PIPE).stdout


def enter_private_machine() -> None:
    """Starts the script anew with a network of loopback alone, and process ids of its own.

    The daemons can then reach nothing and be reached by nothing, and none outlives the script.
    """
    if os.getpid() != 1:
        as_root = ["--map-root-user"] if os.geteuid() else []
        os.execvp("unshare", ["unshare", *as_root, "--net", "--uts", "--pid", "--mount-proc",
                              "--kill-child", sys.executable, *sys.argv])
    socket.sethostname("localhost")
    run("ip", "link", "set", "lo", "up")
    # With 127.0.0.1 alone, getaddrinfo() tells Slurm that there is no IPv4.
    run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")


@contextlib.contextmanager
def daemon(log: Path, *command: object) -> Iterator[None]:
    with log.open("w") as file, subprocess.Popen([str(word) for word in command], stdout=file,
                                                 stderr=subprocess.STDOUT) as process:
        try:
            yield
        except BaseException:
            print(f"--- {log.name}\n{log.read_text()[-1500:]}")
            raise
        finally:
            process.kill()


def wait_for(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        expect(what, time.monotonic() < deadline, quiet=True)
        time.sleep(0.5)
    expect(what, True)


def succeeds(*command: object) -> bool:
    return subprocess.run([str(word) for word in command], capture_output=True).returncode == 0


def expect(what: str, holds: object, quiet: bool = False) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")
    if not quiet:
        print(f"ok: {what}", flush=True)


def lay_out_image(root: Path) -> None:
    """Makes fuzz/target and fuzz/seeds under root, and puts afl-sp-fuzz in PATH."""
    (root / "fuzz" / "seeds").mkdir(parents=True)
    (root / "fuzz" / "seeds" / "a").write_text("a")
    run(ROOT / "afl-sp-cc", "-O2", "-fsanitize=fuzzer", ROOT / "testcases/challenges/maze.c",
        "-o", root / "fuzz" / "target")
    (root / "afl-sp-fuzz").symlink_to(ROOT / "afl-fuzz")
    os.environ["PATH"] = f"{root}:{os.environ['PATH']}"


def counter(instance: Path, key: str) -> int:
    """A number from fuzzer_stats; 0 until there is one."""
    with contextlib.suppress(FileNotFoundError):
        for line in (instance / "fuzzer_stats").read_text().splitlines():
            if line.split()[0] == key:
                return int(line.split()[2])
    return 0


class Snapshot:
    """What a worker had when it was killed."""

    def __init__(self, instance: Path) -> None:
        self.instance = instance
        self.run_ms = counter(instance, "sp_run_ms")
        self.files = set(instance.glob("*/id:*"))

    def expect_continued(self, seconds: int) -> None:
        """For after the worker's second life, which was given `seconds`."""
        expect(f"all {len(self.files)} inputs of the killed worker are still there",
               self.files and self.files <= set(self.instance.glob("*/id:*")))
        expect("its totals went on from before the kill",
               counter(self.instance, "sp_run_ms") >= self.run_ms + seconds * 1000)


def expect_synced(out: Path, workers: int) -> None:
    names = {f"worker-{index}" for index in range(workers)}
    expect("each worker has read all the others",
           all({peer.name for peer in (out / name / ".synced").iterdir()} >= names - {name}
               for name in names))
