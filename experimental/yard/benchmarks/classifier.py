"""Precision and recall of the labels on the test bed, and the published examples in libpng."""
import argparse
import json
import random
import re
import tempfile
from pathlib import Path
from typing import Any

from .. import report
from ..programs import LIBPNG, Program
from ..shell import ROOT, run
from ..site import Site

BED = ROOT / "testcases" / "classifier"
PUBLISHED_LABELS = ("constant", "boolean", "static counter", "dynamic counter", "enum",
                    "size-correlated")
LABELS = (*PUBLISHED_LABELS, "flags", "walker", "data", "unstable")
RULES: dict[str, dict[str, str]] = {"ours": {}, "paper": {"AFL_SP_RULES": "paper"}}
LIBPNG_EXAMPLES = (("png_check_chunk_name", "i", "static counter"),
                   ("png_check_chunk_name", "c", "enum"),
                   ("png_read_filter_row_up", "i", "dynamic counter"))

Place = tuple[str, int]
Labels = dict[Place, str]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--executions", type=int, default=100_000, help="of each run")
    parser.add_argument("--seed", type=int, default=1, help="for the inputs and the fuzzer")
    parser.add_argument("--no-libpng", action="store_true", help="run the test bed alone")


def true_labels() -> Labels:
    return {(file.name, number): found[1] for file in sorted(BED.glob("*.c*"))
            for number, line in enumerate(file.read_text().splitlines(), 1)
            if (found := re.search(r"is: ([a-z -]*[a-z])", line))}


def variables_found(site: Site, options: argparse.Namespace, target: Path, seeds: Path,
                    rules: str) -> Any:
    """Time is counted in executions, so the core need not be ours."""
    with tempfile.TemporaryDirectory() as out:
        run(site.checkout / "afl-fuzz", "-i", seeds, "-o", out, "-s", options.seed,
            "-E", options.executions, "--", target, env={"AFL_NO_AFFINITY": "1", **RULES[rules]})
        return json.loads((Path(out) / "default" / "sp_state.json").read_text())["variables"]


def label_bed(site: Site, options: argparse.Namespace, truth: Labels) -> dict[str, Labels]:
    draw = random.Random(options.seed)
    columns = {}
    with tempfile.TemporaryDirectory() as seeds:
        for number in range(50):
            (Path(seeds) / str(number)).write_bytes(draw.randbytes(draw.randint(4, 200)))
        for rules in RULES:
            for level in ("-O0", "-O2"):
                program = Program(f"bed{level}", (f"{BED}/*.c*",), flags=(level,))
                found = {(Path(x["file"]).name, x["line"]): x["label"] for x in variables_found(
                    site, options, site.our_build(program), Path(seeds), rules)}
                columns[f"{rules} {level}"] = {x: found.get(x, "unseen") for x in truth}
    return columns


def share(part: int, whole: int) -> str:
    return f"{part / whole:.2f}" if whole else "-"


def accuracy_rows(truth: Labels, columns: dict[str, Labels]) -> list[list[str]]:
    def precision_and_recall(found: Labels, label: str) -> str:
        meant = [place for place in truth if truth[place] == label]
        right = sum(found[place] == label for place in meant)
        return f"{share(right, list(found.values()).count(label))} / {share(right, len(meant))}"

    def total(title: str, labels: tuple[str, ...]) -> list[str]:
        meant = [place for place in truth if truth[place] in labels]
        return [title, str(len(meant)), *(str(sum(found[x] == truth[x] for x in meant))
                                          for found in columns.values())]

    return [*([label, str(list(truth.values()).count(label)),
               *(precision_and_recall(found, label) for found in columns.values())]
              for label in LABELS),
            total("right, of the published labels", PUBLISHED_LABELS),
            total("right, of all", LABELS)]


def mistake_rows(truth: Labels, columns: dict[str, Labels]) -> list[list[str]]:
    """Leaves out what only the paper's rules get wrong for lack of a label."""
    return [[f"{file}:{line}", label, *(found[file, line] for found in columns.values())]
            for (file, line), label in truth.items()
            if any(found[file, line] != label for name, found in columns.items()
                   if label in PUBLISHED_LABELS or name.startswith("ours"))]


def libpng_rows(site: Site, options: argparse.Namespace) -> list[list[str]]:
    variables = variables_found(site, options, site.our_build(LIBPNG), LIBPNG.seeds, "paper")
    found = {(x["function"], x["name"]): x for x in variables}
    return [[f"`{name}` in `{function}`", published,
             found.get((function, name), {}).get("label", "unseen")]
            for function, name, published in LIBPNG_EXAMPLES]


def main(site: Site, options: argparse.Namespace) -> None:
    truth = true_labels()
    columns = label_bed(site, options, truth)
    tables = [report.table(["Precision / recall", "Variables", *columns],
                           accuracy_rows(truth, columns))]
    if not options.no_libpng:
        tables.append(report.table(["In libpng", "Published", "Found, by the paper's rules"],
                                   libpng_rows(site, options)))
    report.publish(site, "classifier", *tables, details=[
        report.table(["Mistaken", "True label", *columns], mistake_rows(truth, columns))])
