"""Puts the plan's figures into the marked blocks of the manual, if all are of one commit."""
import re
import shutil
from pathlib import Path
from typing import Iterable, Mapping, Sequence

from . import report
from .plan import Step
from .shell import Failure

BLOCK = re.compile(r"^<!-- figure: (\S+) -->\n.*?^<!-- end -->$", re.MULTILINE | re.DOTALL)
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


def filled(page: Path, blocks: Mapping[str, str]) -> str:
    """The page's new text. A block that stayed as it was would be shown under the wrong commit."""
    text = page.read_text()
    names = BLOCK.findall(text)
    if odd := sorted(x for x in {*names, *blocks} if x not in blocks or names.count(x) != 1):
        raise Failure(f"{page} and the plan disagree about {', '.join(odd)}. Give each figure one "
                      "block, from `<!-- figure: NAME -->` to `<!-- end -->`")
    return BLOCK.sub(lambda x: f"<!-- figure: {x[1]} -->\n\n{blocks[x[1]]}\n\n<!-- end -->", text)


def write(steps: Sequence[Step], headlines: Mapping[str, str], results: Path, root: Path) -> None:
    """Changes nothing unless it can change all."""
    figures = {x.name: figure for x in steps if (figure := x.figure(results))}
    if missing := [x.name for x in steps if x.name not in figures]:
        raise Failure(f"{results} has no results for {', '.join(missing)}: run `figures.py run`")
    commit = one_commit({name: x.commits for name, x in figures.items()})
    if silent := [x for x in headlines if not figures[x].headline]:
        raise Failure(f"{', '.join(silent)} gave no headline: pass one to report.publish")
    plot = results / "coverage" / PLOT
    if not plot.exists():
        raise Failure(f"{plot} is missing: remove coverage.json beside it, and `figures.py run`")

    machines = "; and on ".join(sorted({x for each in figures.values() for x in each.machines}))
    blocks = {x.name: f"`bench.py {x.command}`\n\n{figures[x.name].text}" for x in steps}
    blocks["origin"] = f"All figures are of afl-sp at commit `{commit}`, on {machines}."
    headline = report.table(["Tests", "What", "Result"],
                            ([part, *figures[name].headline] for name, part in headlines.items()))
    pages = {root / "docs/benchmarks.md": blocks, root / "README.md": {"headline": headline}}
    for page, text in [(page, filled(page, blocks)) for page, blocks in pages.items()]:
        page.write_text(text)
    shutil.copyfile(plot, root / "docs" / PLOT)
