"""Carries out the plan, in any number of sittings and on any number of cores at once."""
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from . import report
from .plan import Needs, Step
from .shell import ROOT, locked, say

BENCH = ROOT / "experimental" / "bench.py"


@dataclass(frozen=True)
class Runner:
    work: Path
    results: Path
    checkout: Path
    core: int
    second_core: int

    def command(self, step: Step) -> list[str]:
        """Unless it is confined, bench.py builds and scores on the core of another's trial."""
        alone = step.needs in (Needs.SHARED, Needs.ONE_CORE)
        cores = str(self.core) if alone else f"{self.core},{self.second_core}"
        second = ["--second-core", str(self.second_core)] if step.words[0] == "parallel" else []
        return ["taskset", "-c", cores, sys.executable, str(BENCH), *step.arguments(self.results),
                "--work", str(self.work), "--checkout", str(self.checkout),
                "--core", str(self.core), *second]

    def perform(self, step: Step) -> None:
        (self.results / "builds").mkdir(parents=True, exist_ok=True)
        step.folder(self.results).mkdir(exist_ok=True)
        try:
            (step.folder(self.results) / "builds").symlink_to("../builds")
        except FileExistsError:
            pass
        say(f"{step.name}: bench.py {step.command}")
        # In a group of its own, so that Ctrl-C reaches it once and lets it end its fuzzer.
        with subprocess.Popen(self.command(step), stdin=subprocess.DEVNULL,
                              process_group=0) as bench:
            try:
                bench.wait()
            except KeyboardInterrupt:
                bench.terminate()
                bench.wait()
                raise


def carry_out(steps: Sequence[Step], results: Path, perform: Callable[[Step], None]) -> list[Step]:
    """The cheapest first. Returns the steps that failed, which hold up no others."""
    failed = []
    for step in sorted(steps, key=lambda x: x.minutes):
        if step.figure(results):
            continue
        # Whoever waits for the whole machine must not find the other in the next step's hours. So
        # the other waits for it here.
        with locked(results / f"{step.name}.lock", wait=step.needs is Needs.IDLE,
                    shared=step.needs in (Needs.SHARED, Needs.JUDGED)) as ours:
            if not ours or step.figure(results):
                continue
            with locked(results / "machine.lock", shared=step.needs is not Needs.IDLE):
                if not step.figure(results):
                    perform(step)
                if not step.figure(results):
                    failed.append(step)
    return failed


def status(steps: Sequence[Step], results: Path) -> str:
    left = [x for x in sorted(steps, key=lambda x: x.minutes) if not x.figure(results)]
    if not left:
        return "Every step is done: run `figures.py write`."
    hours = sum(x.minutes_left(results) for x in left) / 60
    idle = sum(x.minutes_left(results) for x in left if x.needs is Needs.IDLE) / 60
    rows = [[x.name, f"{x.minutes_left(results):.0f}",
             f"{x.trials_done(results)} of {x.trials}" if x.trials else "", x.needs.value]
            for x in left]
    return (report.table(["Step", "Minutes left", "Trials done", "Cores"], rows) +
            f"\n\n{len(left)} of {len(steps)} steps are left: about {hours:.1f} hours on one core, "
            f"or {(hours + idle) / 2:.1f} on two.")
