"""The one plan behind the manual's figures. Trials and seconds are fixed here, before any run."""
import json
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from .report import Figure

JOBS = "cached/*/*/*/*/outcome.json"  # The trials of `changed`.


class Needs(Enum):
    SHARED = "any cores share it"
    JUDGED = "any cores share it, and judge crashes on each other"
    ONE_CORE = "one core does it"
    IDLE = "needs the whole machine"


@dataclass(frozen=True)
class Step:
    name: str  # Also that of its block in docs/benchmarks.md.
    needs: Needs
    minutes: int  # Of one core, with builds and scoring. A guess, for the order and for `status`.
    command: str
    trials: int = 0  # In all, for a step that is long enough for its progress to matter.

    @property
    def words(self) -> list[str]:
        return self.command.split()

    def folder(self, results: Path) -> Path:
        """No two steps share trials, so none takes over one that ran beside other work."""
        return results / self.name

    def arguments(self, results: Path) -> list[str]:
        return [*self.words, "--results", str(self.folder(results))]

    def figure(self, results: Path) -> Figure | None:
        """None unless just this command has run to its end."""
        file = self.folder(results) / f"{self.words[0]}.json"
        if not file.exists():
            return None
        found = Figure(**json.loads(file.read_text()))
        is_ours = found.arguments[:len(self.words) + 1] == [*self.words, "--results"]
        return found if is_ours else None

    def commits(self, results: Path) -> set[str]:
        """Of the afl-sp that has done its work so far."""
        if figure := self.figure(results):
            return set(figure.commits)
        return {json.loads(file.read_text())["version"]
                for x in ("trials/*/afl-sp*/*/trial.json", JOBS)
                for file in self.folder(results).glob(x)}

    def trials_done(self, results: Path) -> int:
        return sum(len(list(self.folder(results).glob(x)))
                   for x in ("trials/*/*/*/trial.json", JOBS))

    def minutes_left(self, results: Path) -> float:
        if self.figure(results):
            return 0
        done = self.trials_done(results) / self.trials if self.trials else 0
        return max(self.minutes * (1 - done), 1)


FOUR = "--fuzzers afl-sp afl-sp:none afl++ libfuzzer"
HARNESSES = "--programs jsoncpp libpng stb_image nlohmann_json"

# Where no programs are named, a benchmark runs all of its own.
PLAN = (
    Step("bugs", Needs.SHARED, 400, f"bugs --trials 3 --seconds 300 {FOUR}", trials=72),
    Step("coverage", Needs.SHARED, 130, f"coverage --trials 5 --seconds 60 {FOUR} {HARNESSES} "
         "readelf libtpms", trials=115),
    Step("state", Needs.SHARED, 120, "state --trials 5 --seconds 60 --held-out "
         "--fuzzers afl-sp afl-sp:none", trials=105),
    Step("servers", Needs.SHARED, 70, "servers --trials 5 --seconds 60", trials=55),
    Step("vault", Needs.SHARED, 1, "server_bugs --trials 5 --seconds 60 --programs vault"),
    Step("changed", Needs.JUDGED, 150, "changed --trials 5 --seconds 60 --cache-seconds 600",
         trials=130),
    Step("lines", Needs.ONE_CORE, 6, "lines --trials 1 --seconds 20"),
    Step("blockers", Needs.ONE_CORE, 25, "blockers --trials 5 --seconds 30", trials=33),
    Step("challenges", Needs.SHARED, 4,
         "challenges --trials 5 --seconds 120 --control maze --control-seconds 30"),
    Step("puzzles", Needs.SHARED, 4, "puzzles --trials 5 --seconds 120"),
    Step("search", Needs.SHARED, 8, "search --trials 5 --seconds 120"),
    Step("compares", Needs.SHARED, 1, "compares --trials 9 --seconds 60"),
    Step("classifier", Needs.ONE_CORE, 2, "classifier --executions 100000 --seed 1"),
    Step("speed", Needs.IDLE, 16, "speed --trials 5 --seconds 20", trials=45),
    Step("replay", Needs.IDLE, 3,
         "replay --trials 15 --seconds 5 --programs jsoncpp stb_image nlohmann_json"),
    Step("overhead", Needs.IDLE, 7, f"overhead --trials 9 --seconds 60 {HARNESSES}"),
    Step("peer-builds", Needs.IDLE, 4, "peer_builds --trials 5 --seconds 4"),
    Step("rewind-speed", Needs.IDLE, 29,
         "rewind --trials 5 --seconds 12 --parts speed asan harness obstacle", trials=120),
    Step("rewind-branches", Needs.SHARED, 60, "rewind --trials 5 --parts branches agreement",
         trials=40),
    Step("rewind-game", Needs.SHARED, 20, "rewind --trials 5 --parts game", trials=30),
    Step("compile", Needs.ONE_CORE, 3, f"compile --trials 1 {HARNESSES}"),
    Step("leaks", Needs.IDLE, 9, "leaks --trials 7 --seconds 5"),
    Step("cmin", Needs.IDLE, 4, "cmin --trials 3 --files 10000"),
    Step("scale", Needs.IDLE, 8, "scale --trials 3"),
    Step("parallel", Needs.IDLE, 3, "parallel --trials 10 --seconds 3 --cap 60"),
    Step("soak", Needs.ONE_CORE, 31, "soak --trials 1 --seconds 1800 --programs libtpms"),
)

# The README's rows, in order, each with the part of afl-sp that it tests.
HEADLINES = {"bugs": "Engine", "coverage": "Engine", "speed": "Engine", "rewind-speed": "Engine",
             "servers": "Engine", "changed": "`--changed`", "state": "Inference",
             "challenges": "Inference"}
