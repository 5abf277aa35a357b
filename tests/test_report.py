"""afl-sp-report, on real campaigns and on folders that are damaged or hostile."""
import json
import os
import re
import shutil
from html.parser import HTMLParser

import pytest

from support import ROOT, TESTCASES, build, fuzz, run, state, stats

REPORT = ROOT / "afl-sp-report"
UNTIL_CRASH = {"AFL_BENCH_UNTIL_CRASH": "1"}
HOSTILE = "</title></text><script>alert(1)</script>\"'><img src=x>&amp;\x1b[2J\n*/ ../"


def campaign(factory, source, **limits):
    folder = factory.mktemp(source.stem)
    return fuzz(folder, build(folder, source), **limits).instance


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    return campaign(tmp_path_factory, TESTCASES / "challenges" / "maze.c", executions=5_000_000,
                    env=UNTIL_CRASH)


@pytest.fixture(scope="module")
def dialogue(tmp_path_factory):
    """Goes on after the crash, which comes before every feedback has caught up."""
    return campaign(tmp_path_factory, TESTCASES / "puzzles" / "handshake.cpp", executions=500_000)


class Page(HTMLParser):
    """Elements as (tag, attributes), the text, and each figure's elements by its caption."""

    def __init__(self, folder, *flags):
        super().__init__()
        self.elements, self.text, self.figures, self.figure = [], "", {}, []
        self.feed(run(REPORT, "--html", *flags, folder).stdout)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "svg":
            self.figure = self.figures[attributes["aria-label"]] = []
        self.elements.append((tag, attributes))
        self.figure.append((tag, attributes))

    def handle_data(self, data):
        self.text += data


def copy_with_state(instance, to, change):
    shutil.copytree(instance, to)
    content = state(instance)
    change(content)
    (to / "sp_state.json").write_text(json.dumps(content))
    return to


def test_an_enum_is_told_by_name_with_what_was_never_reached(dialogue):
    text = run(REPORT, "--variable", "*.stage_", dialogue.parent).stdout
    assert re.search(r"Dialogue\.stage_ +\S*handshake\.cpp:\d+ +enum: its type is an enum", text)
    assert re.search(r'Greeted = \d+ +\d+ +"', text)
    assert re.search(r"never reached.*: .*Committed", text)  # Crashing runs fill no cell.
    assert "Dialogue.digest_  " not in text


def test_saved_inputs_reach_their_values(dialogue, tmp_path):
    run(REPORT, "--inputs", tmp_path / "inputs", "--variable", "*.stage_", dialogue)
    source = (TESTCASES / "puzzles" / "handshake.cpp").read_text()
    (tmp_path / "telling.cpp").write_text("#include <cstdio>\n" + re.sub(
        r"HINT\(.*", r'printf("=%d;", int(dialogue->stage()));', source.replace(
            "../challenges", str(TESTCASES / "challenges"))))
    program = build(tmp_path, tmp_path / "telling.cpp")
    files = [x for x in (tmp_path / "inputs").iterdir() if not x.name.endswith("=0")]
    assert len(files) >= 12
    for file in files:
        assert f"={file.name.rpartition('=')[2]};" in run(program, file).stdout


def test_an_enum_gets_a_graph(dialogue):
    classes = [x.get("class") for _, x in Page(dialogue).figures["Dialogue.stage_"]]
    assert classes.count("solid") + classes.count("unreached") == 18
    assert classes.count("unreached") >= 1 and classes.count("edge way") >= 2


def test_a_pair_gets_a_heat_map_and_the_page_stands_alone(walk):
    page = Page(walk)
    heat_map = next(figure for caption, figure in page.figures.items()
                    if caption in ("rvcf(x, y)", "rvcf(y, x)", "set(x, y)", "set(y, x)"))
    points = {(x["x"], x["y"]) for tag, x in heat_map if tag == "rect" and x["width"] == "1"}
    assert len(points) > 174
    assert {"Edges covered", "Time given to state (%)"} <= set(page.figures)
    assert not any({"src", "href"} & set(attributes) for _, attributes in page.elements)


def test_the_best_annotation_solves_the_target_without_inference(walk, tmp_path):
    text = run(REPORT, "--annotations", walk).stdout
    assert re.search(r"is stored at \S*maze\.c:\d+", text)
    line = next(x for x in text.splitlines() if x.startswith("IJON_"))
    (tmp_path / "hint.h").write_text(f"#define HINT(...) {line}\n")
    program = build(tmp_path, shutil.copy(TESTCASES / "challenges" / "maze.c", tmp_path))
    instance = fuzz(tmp_path, program, executions=5_000_000,
                    env={**UNTIL_CRASH, "AFL_SP_FEEDBACK": "none"}).instance
    crash = next((instance / "crashes").glob("id:*"))
    assert "deadly signal" in run(program, crash, status=77, cwd=tmp_path).stdout


def test_every_kind_of_annotation_compiles(walk, tmp_path):
    def pay_all(content):
        ids = [x["id"] for x in content["variables"] if x["name"] in ("x", "y", "old_x")]
        content["feedbacks"] = [
            {"id": f"{kind}{count}", "kind": kind, "variable_ids": ids[:count], "history": 4,
             "minimise": count == 2, "edges_paid": 1}
            for kind in ("set", "rvmf", "perm", "state") for count in (1, 2, 3)]

    text = run(REPORT, "--annotations", copy_with_state(walk, tmp_path / "out", pay_all)).stdout
    assert text.count("\nIJON_STATE(") == 6 and len(re.findall(r"IJON_\w+\(", text)) == 15
    assert "IJON_MIN(" in text
    (tmp_path / "all.c").write_text(
        "#include <string.h>\nlong history[4];\nunsigned last;\n"
        f"void f(int x, int y, int old_x) {{\n{text}}}\n")
    build(tmp_path, tmp_path / "all.c", "-c", "-Wall", "-Werror", harness=False)


def test_instances_are_summed_and_a_foreign_one_is_plotted(walk, tmp_path):
    for name in ("one", "two", "foreign"):
        shutil.copytree(walk, tmp_path / name)
    for ours in ("sp_state.json", "sp_checkpoint", "triage/summary.json"):
        (tmp_path / "foreign" / ours).unlink()
    text = run(REPORT, tmp_path).stdout
    edges = stats(walk)["edges_found"]
    assert re.search(rf"foreign +\S+ +\S+ +{edges} ", text)
    assert re.search(rf"\(all\) +\S+ +\S+ +{edges} +\d+ +3 ", text)
    assert text.count("confirmed, 2 saved") == 1
    winner = next(x for x in state(walk)["feedbacks"] if x["crashes_paid"])
    assert re.search(rf"{re.escape(winner['name'])} +\w+ +{winner['cells']} .* 2\n", text)


def test_the_targets_text_stays_text(dialogue, walk, tmp_path):
    def poison(content):
        for item in content["variables"] + content["feedbacks"]:
            for part in (item, *item.get("enumerators", ()), *item.get("stores", ())):
                part.update(dict.fromkeys(("name", "file", "function", "type", "status"), HOSTILE))

    out = tmp_path / "<i>out"
    copy_with_state(dialogue, out / "<b>", poison)
    copy_with_state(walk, out / "\x1b[2J", poison)
    page = Page(out, "--all")
    assert not {"script", "img", "i", "b"} & {tag for tag, _ in page.elements}
    assert "<script>alert(1)</script>\"'><img src=x>&amp;" in page.text
    assert "\x1b" not in page.text + run(REPORT, "--all", out).stdout
    assert "\n*/" not in run(REPORT, "--annotations", out).stdout
    run(REPORT, "--inputs", tmp_path / "in" / "puts", out)
    assert os.listdir(tmp_path / "in") == ["puts"] and os.listdir(tmp_path / "in" / "puts")


@pytest.mark.parametrize("name", ["sp_state.json", "sp_checkpoint", "triage/summary.json"])
def test_a_damaged_file_gets_a_note_and_the_rest_is_shown(walk, tmp_path, name):
    out = shutil.copytree(walk, tmp_path / "out")
    os.truncate(out / name, (out / name).stat().st_size // 2)
    text = run(REPORT, out).stdout
    assert f"{name}' is left out: it is damaged" in text
    assert ("walker" in text) == (name != "sp_state.json")


def test_a_later_format_and_an_oversized_file_are_refused(walk, tmp_path):
    out = copy_with_state(walk, tmp_path / "out", lambda content: content.update(format=2))
    assert "later version" in run(REPORT, out).stdout
    os.truncate(out / "sp_state.json", 129 << 20)
    assert "larger than 128 MiB" in run(REPORT, out).stdout


def test_mistakes_name_their_cause(walk, tmp_path):
    for arguments, cause in [((), "Name one output folder"), ((tmp_path,), "holds no campaign"),
                             ((tmp_path / "x",), "No such file"), (("--htm1", walk), "--htm1"),
                             ((walk, "-o"), "needs a value"),
                             (("--html", "--annotations", walk), "exclude each other"),
                             (("-o", "/dev/full", walk), "No space left")]:
        assert cause in run(REPORT, *arguments, status=1).stdout
