"""Puts the plan's figures into the marked blocks of the manual.

Each block has a stamp that says where it is from. So the manual itself keeps what is done of a plan
that takes many hours, and never shows a figure under a commit that it is not from.
"""
import re
import shutil
from pathlib import Path
from typing import Iterable, Mapping, Sequence

from . import report
from .plan import Step
from .shell import Failure

BLOCK = re.compile(r"^<!-- figure: (\S+) -->\n(.*?)^<!-- end -->$", re.MULTILINE | re.DOTALL)
STAMP = re.compile(r"<!-- at (?P<commit>\S+), on (?P<machines>.*) -->")
HEADLINE_ROW = re.compile(r"^(\| .* <!-- (\S+) --> \|)$", re.MULTILINE)
AND_ON = "; and on "
PAGE = "docs/benchmarks.md"
PLOT = "coverage.png"


def one_commit(commits: Mapping[str, Iterable[str]]) -> str:
    """The commit that all the named pieces of work are from."""
    users: dict[str, list[str]] = {}
    for name, some in commits.items():
        for commit in some:
            users.setdefault(commit, []).append(name)
    for commit, names in users.items():
        if commit.endswith("-dirty") or commit == "unknown":
            raise Failure(f"afl-sp is at `{commit}` in {', '.join(names)}, which nobody could "
                          "check out again. Commit or undo its changes, and measure that")
    if len(users) > 1:
        found = "; ".join(f"{commit} in {', '.join(names)}" for commit, names in users.items())
        raise Failure(f"afl-sp is at more than one commit: {found}. Measure one checkout, and "
                      "remove the folders of the steps that ran with another")
    return next(iter(users))


def blocks_of(page: Path, wanted: Sequence[str]) -> dict[str, str]:
    found = BLOCK.findall(page.read_text())
    names = [name for name, _ in found]
    if odd := sorted(x for x in {*names, *wanted} if x not in wanted or names.count(x) != 1):
        raise Failure(f"{page} and the plan disagree about {', '.join(odd)}. Give each figure one "
                      "block, from `<!-- figure: NAME -->` to `<!-- end -->`")
    return {name: text.strip() for name, text in found}


def fill(page: Path, blocks: Mapping[str, str]) -> None:
    page.write_text(BLOCK.sub(lambda x: "\n\n".join(filter(None, (
        f"<!-- figure: {x[1]} -->", blocks[x[1]], "<!-- end -->"))), page.read_text()))


def caption(step: Step) -> str:
    return f"`bench.py {step.command}`"


def steps_left(steps: Sequence[Step], commit: str, root: Path) -> list[Step]:
    """Those whose block is empty, or from another commit or command."""
    blocks = blocks_of(root / PAGE, ["origin", *(x.name for x in steps)])
    return [x for x in steps if not (stamp := STAMP.match(blocks[x.name]))
            or stamp["commit"] != commit or caption(x) not in blocks[x.name]]


def origin(blocks: Mapping[str, str], commit: str) -> str:
    stamps = {name: stamp for name, text in blocks.items() if (stamp := STAMP.match(text))}
    machines = {x for stamp in stamps.values() if stamp["commit"] == commit
                for x in stamp["machines"].split(AND_ON)}
    others = ", ".join(f"{name} (`{x['commit']}`)" for name, x in stamps.items()
                       if x["commit"] != commit)
    where = f"afl-sp at commit `{commit}`, on {AND_ON.join(sorted(machines))}"
    return (f"The figures are of {where}. These are still from other commits: {others}." if others
            else f"All figures are of {where}.")


def headline_table(old: str, headlines: Mapping[str, str],
                   figures: Mapping[str, report.Figure]) -> str:
    rows = {name: row for row, name in HEADLINE_ROW.findall(old)}
    for name in headlines.keys() & figures.keys():
        if not figures[name].headline:
            raise Failure(f"{name} gave no headline: pass one to report.publish")
        what, result = figures[name].headline
        rows[name] = f"| {headlines[name]} | {what} | {result} <!-- {name} --> |"
    return "\n".join([report.table(["Tests", "What", "Result"], []),
                      *(rows[x] for x in headlines if x in rows)])


def write(steps: Sequence[Step], headlines: Mapping[str, str], results: Path, root: Path) -> None:
    """Replaces the blocks of the steps that are done. On a Failure, nothing has changed."""
    figures = {x.name: figure for x in steps if (figure := x.figure(results))}
    if not figures:
        raise Failure(f"{results} has no finished step: run `figures.py run`")
    commit = one_commit({name: x.commits for name, x in figures.items()})
    plot = results / "coverage" / PLOT
    if "coverage" in figures and not plot.exists():
        raise Failure(f"{plot} is missing: remove coverage.json beside it, and run "
                      "`figures.py run --only coverage`")

    blocks = blocks_of(root / PAGE, ["origin", *(x.name for x in steps)])
    for step in steps:
        if figure := figures.get(step.name):
            blocks[step.name] = (f"<!-- at {commit}, on {AND_ON.join(figure.machines)} -->\n\n"
                                 f"{caption(step)}\n\n{figure.text}")
    blocks["origin"] = origin(blocks, commit)
    readme = root / "README.md"
    table = headline_table(blocks_of(readme, ["headline"])["headline"], headlines, figures)
    fill(root / PAGE, blocks)
    fill(readme, {"headline": table})
    if "coverage" in figures:
        shutil.copyfile(plot, root / "docs" / PLOT)
