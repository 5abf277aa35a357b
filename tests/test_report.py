"""afl-sp-report, on real campaigns and on folders that are damaged or hostile."""
import json
import os
import re
import shutil

import pytest

from report_support import REPORT, Page
from support import ROOT, TARGETS, TESTCASES, build, fuzz, run, state, stats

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


@pytest.fixture(scope="module")
def doors(tmp_path_factory):
    return campaign(tmp_path_factory, TARGETS / "report" / "doors.c", executions=100_000,
                    seeds=[b"doors, in the first version of the format: sSoOaAsS"])


def arrows(figure):
    return {tuple(x["text"].split(" \u2192 ")) for tag, x in figure if tag == "title"}


def labels(figure):
    return [x["text"] for tag, x in figure if tag == "text"]


def copy_with_state(instance, to, change):
    shutil.copytree(instance, to)
    content = state(instance)
    change(content)
    (to / "sp_state.json").write_text(json.dumps(content))
    return to


def test_an_enum_is_told_by_name_with_what_was_never_reached(dialogue):
    text = run(REPORT, "--variable", "*.stage_", dialogue.parent).stdout
    assert re.search(r"Dialogue\.stage_ +handshake\.cpp:\d+, 17 of 18 states", text)
    assert "enum: its type is an enum" in text
    assert re.search(r"\n +Greeted +4 +3 +\d+ +\S", text)
    assert re.search(r"never reached +Committed", text)  # Crashing runs fill no cell.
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


def test_the_summary_leads_with_the_answer(dialogue):
    text = run(REPORT, "out", cwd=dialogue.parent.parent).stdout
    assert re.findall("== (.*) ==", text)[:2] == ["Findings", "State machines"]
    assert "State machines ==\nDialogue.stage_  handshake.cpp:" in text
    assert len(text.splitlines()) <= 60 and str(TESTCASES) not in text
    assert "perm" not in text.partition("State machines")[2]


def test_a_local_has_its_functions_name(walk):
    assert re.search(r"\nx in LLVMFuzzerTestOneInput\(\) +maze.c:30 +position +0 to 28",
                     run(REPORT, walk).stdout)
    assert "\nx in LLVM" in run(REPORT, "--variable", "? in LLVM*", walk).stdout


def test_a_graph_keeps_the_objects_apart(doors):
    figure = Page(doors).figures["door.state"]
    assert arrows(figure) == {("start", "SHUT"), ("SHUT", "OPEN"), ("OPEN", "AJAR"),
                              ("AJAR", "SHUT")}
    assert sorted(labels(figure)) == ["AJAR", "OPEN", "SHUT"]


def test_a_first_state_that_needs_no_store_is_not_called_unreached(doors):
    text = run(REPORT, doors).stdout
    assert re.search(r"reached +SHUT, OPEN, AJAR\n +never reached +BROKEN\n +never stored +NEW ",
                     text)


def test_an_input_is_shown_where_it_differs(doors):
    text = run(REPORT, "--variable", "door.state", doors).stdout
    assert re.search(r'\n +AJAR +3 +\d+ +4[3-9] +".*[aA]"', text)
    assert text.count("doors, in the") <= 1


@pytest.mark.parametrize("script, remark", [(None, "install the package graphviz"),
                                            ("echo graph 1 1 1; echo stop", "dot failed")])
def test_without_graphviz_the_transitions_are_a_table(doors, tmp_path, script, remark):
    if script:
        (tmp_path / "dot").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "dot").chmod(0o755)
    page = Page(doors, env={"PATH": str(tmp_path)})
    assert "door.state" not in page.figures and page.text.count(remark) == 1
    assert re.search(r"<details open><summary>Transitions.*>OPEN</td><td[^>]*>AJAR<",
                     page.html, re.S)


def graph_of(instance, folder, count, steps):
    def change(content):
        variable = next(x for x in content["variables"] if x["name"] == "door.state")
        variable.update(values=list(range(count)), transitions=[[None, 0, 1], *steps],
                        enumerators=[{"name": f"s{x}", "value": x} for x in range(count)])

    return Page(copy_with_state(instance, folder, change)).figures["door.state"]


def test_steps_to_a_state_that_all_lead_to_are_dots(doors, tmp_path):
    figure = graph_of(doors, tmp_path / "out", 20,
                      [[x, x + 1, 9] for x in range(19)] + [[x, 0, 1] for x in range(1, 20)])
    assert arrows(figure) == {("start", "s0"), *((f"s{x}", f"s{x + 1}") for x in range(19))}
    assert [x["class"] for tag, x in figure if tag == "circle"].count("hub0") == 19


def test_a_full_graph_shows_the_usual_ways_and_every_state(doors, tmp_path):
    figure = graph_of(doors, tmp_path / "out", 20, [[a, b, 9 if (a, b) == (0, 1) or a == 1 else 1]
                                                    for a in range(20) for b in range(20)])
    assert arrows(figure) == {("start", "s0"), ("s0", "s1"), ("s1", "s2")}
    assert " ".join(labels(figure)).split() == [f"s{x}" for x in range(20)]


def test_a_folder_from_before_ranks_and_transitions_gets_a_graph(dialogue, tmp_path):
    def age(content):
        for variable in content["variables"]:
            for member in ("rank", "score", "role", "transitions"):
                variable.pop(member, None)
            del variable["features"]["objects"]

    page = Page(copy_with_state(dialogue, tmp_path / "out", age))
    assert ("Greeted", "Offered") in arrows(page.figures["Dialogue.stage_"])
    assert "may be mixed" in page.text


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/formats").iterdir()), ids=lambda x: x.name)
def test_a_released_folder_opens(folder):
    assert "left out" not in run(REPORT, "--all", folder).stdout + Page(folder).text


def test_a_filter_that_matches_nothing_gets_a_note(doors, tmp_path):
    for flags in ([], ["--html"], ["--annotations"], ["--inputs", tmp_path]):
        assert re.search("'stat' matches none .* Similar names: door.state",
                         run(REPORT, "--variable", "stat", *flags, doors).stdout)
        assert "matches none" not in run(REPORT, "--variable", "*.state", *flags, doors).stdout


def test_annotations_follow_the_filter(walk):
    assert "\nIJON_" not in run(REPORT, "--annotations", "--variable", "size", walk).stdout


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
    text = run(REPORT, "--all", tmp_path).stdout
    edges = stats(walk)["edges_found"]
    assert re.search(rf"foreign +\S+ +\S+ +{edges} ", text)
    assert re.search(rf"\(all\) +\S+ +\S+ +{edges} +\d+ +3\n", text)
    assert text.count("confirmed, 2 saved") == 1
    winner = next(x for x in state(walk)["feedbacks"] if x["crashes_paid"])
    assert re.search(rf"{re.escape(winner['name'])} +\w+ +{winner['cells']} .* 2\n", text)


def test_the_targets_text_stays_text(dialogue, walk, tmp_path):
    def poison(content):
        for item in content["variables"] + content["feedbacks"]:
            for part in (item, *item.get("enumerators", ()), *item.get("stores", ())):
                part.update(dict.fromkeys(("name", "file", "function", "type", "status"), HOSTILE))

    out = tmp_path / "<em>out"
    copy_with_state(dialogue, out / "<u>", poison)
    copy_with_state(walk, out / "\x1b[2J", poison)
    page = Page(out, "--all")
    assert any("<img src=x>" in "".join(labels(x)) for x in page.figures.values())
    assert not {"script", "img", "em", "u"} & {tag for tag, _ in page.elements}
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
    assert ("position" in text) == (name != "sp_state.json")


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
                             (("--lcov", "a", "-o", "b", walk), "names its own file"),
                             (("--blockers", "--variable", "x", walk), "does not apply"),
                             (("--source", tmp_path / "x", walk), "not a folder"),
                             (("-o", "/dev/full", walk), "No space left")]:
        assert cause in run(REPORT, *arguments, status=1).stdout
