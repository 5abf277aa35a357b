"""What is kept of one trial. A trial without its record counts as not run."""
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .meters import Tally

FORMAT = 1
NAME = "trial.json"
STATE = "out/default/sp_state.json"


@dataclass
class Sample:
    seconds: float
    executions: int
    bytes: int
    memory_mb: float
    peak_memory_mb: float
    branches: int | None = None
    pairs: int = 0  # The state meter's two counts.
    runs: int = 0


@dataclass
class Record:
    folder: Path
    version: str  # The fuzzer's commit or package version.
    started: str
    core: int
    began: float = 0  # On the clock that files are stamped by.
    seconds: float = 0
    exec_rate: float = 0
    mean_length: float = 0  # Over all executions of a harness; otherwise over the corpus.
    first_crash: float | None = None
    restarts: int = 0
    samples: list[Sample] = field(default_factory=list)
    tally: list[list[int]] = field(default_factory=list)
    machine: str = ""

    def snapshot(self, sample: Sample) -> Path:
        """Holds the corpus files that appeared since the sample before."""
        return self.folder / "snapshots" / f"{sample.seconds:g}"

    def branches_at(self, seconds: float) -> int | None:
        return next((x.branches for x in self.samples if x.seconds == seconds), None)

    def tally_after(self, executions: int) -> Tally:
        return Tally.of(max(row for row in self.tally if row[0] <= executions))

    def tally_at(self, seconds: float) -> Tally:
        if seconds == self.samples[-1].seconds:
            return Tally.of(self.tally[-1])
        return self.tally_after(next(x.executions for x in self.samples if x.seconds == seconds))

    def state(self) -> Any:
        """What afl-sp inferred."""
        return json.loads((self.folder / STATE).read_text())

    def state_copy(self, seconds: float) -> Path:
        return self.folder / f"sp_state-{seconds:g}.json"

    def state_at(self, seconds: float) -> Any:
        """The same as it stood then, or None if there was no such file yet."""
        at_the_end = seconds == self.samples[-1].seconds
        file = self.folder / STATE if at_the_end else self.state_copy(seconds)
        return json.loads(file.read_text()) if file.exists() else None

    def save(self) -> None:
        fields = {**asdict(self), "format": FORMAT}
        del fields["folder"]
        draft = self.folder / f"{NAME}.new"
        draft.write_text(json.dumps(fields))
        draft.replace(self.folder / NAME)


def load(folder: Path) -> Record | None:
    if not (folder / NAME).exists():
        return None
    fields = json.loads((folder / NAME).read_text())
    if fields.pop("format") != FORMAT:
        return None
    fields["samples"] = [Sample(**x) for x in fields["samples"]]
    return Record(folder, **fields)
