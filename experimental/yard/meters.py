"""Reads the counts that targets keep of their own executions, and those of the kernel."""
import os
import platform
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

METER = struct.Struct("2Q")  # native/meter.c
STATE_COUNTS = struct.Struct("2Q")  # native/state_meter.c
TALLY_ROW = struct.Struct("10Q")  # testcases/libraries/libtpms/tally.c
TALLY_HISTORY_STEP, TALLY_HISTORY_ROWS = 1 << 14, 1 << 16


@dataclass(frozen=True)
class Tally:
    executions: int
    chains: int
    runs: list[int]  # Distinct runs of 1, 2, 3 and 4 successful commands.
    sized_runs: list[int]

    @staticmethod
    def of(row: list[int]) -> "Tally":
        return Tally(row[0], row[1], row[2:6], row[6:])


@dataclass(frozen=True)
class Meters:
    """Files in a folder that should be in memory."""
    folder: Path

    def start(self) -> dict[str, str]:
        """Returns the environment that points a target at them."""
        (self.folder / "meter").write_bytes(bytes(METER.size))
        (self.folder / "state").write_bytes(bytes(STATE_COUNTS.size))
        return {"YARD_METER": f"{self.folder}/meter", "TPM_TALLY": f"{self.folder}/tally",
                "STATE_METER": f"{self.folder}/state"}

    def executions_and_bytes(self) -> tuple[int, int]:
        executions, size = METER.unpack((self.folder / "meter").read_bytes())
        return executions, size

    def pairs_and_runs(self) -> tuple[int, int]:
        with (self.folder / "state").open("rb") as file:
            pairs, runs = STATE_COUNTS.unpack(file.read(STATE_COUNTS.size))
        return pairs, runs

    def tally(self) -> list[list[int]]:
        """The history as rows for Tally.of; the last is the present."""
        if not (self.folder / "tally").exists():
            return []
        with (self.folder / "tally").open("rb") as file:
            now = list(TALLY_ROW.unpack(file.read(TALLY_ROW.size)))
            rows = min(-(-now[0] // TALLY_HISTORY_STEP), TALLY_HISTORY_ROWS)
            history = TALLY_ROW.iter_unpack(file.read(rows * TALLY_ROW.size))
        return [list(row) for row in history] + [now]


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{os.cpu_count()} cores of {model[1] if model else platform.machine()} under "
            f"{platform.freedesktop_os_release()['PRETTY_NAME']}")


def memory_mb(pid: int) -> tuple[float, float]:
    """Resident now and at the peak, or zeros once the process has ended."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        status = ""
    found = dict(re.findall(r"(VmRSS|VmHWM):\s*(\d+)", status))
    return int(found.get("VmRSS", 0)) / 1024, int(found.get("VmHWM", 0)) / 1024


def first_written(files: Iterable[Path], began: float) -> float | None:
    """Seconds from `began` to the oldest of the files."""
    times = [x.stat().st_mtime for x in files]
    return max(min(times) - began, 0) if times else None


def afl_stats(instance: Path) -> dict[str, str]:
    lines = (instance / "fuzzer_stats").read_text().splitlines()
    return {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
