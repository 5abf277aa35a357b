"""The generator of the manual's figures, on made-up results."""
import json
import shutil
import sys
import threading
import time
from dataclasses import asdict, replace

import pytest
from support import ROOT

sys.path.insert(0, str(ROOT / "experimental"))
import bench  # noqa: E402
from yard import manual, record, report, series, sittings  # noqa: E402
from yard.plan import HEADLINES, PLAN, Needs, Step  # noqa: E402
from yard.shell import Failure  # noqa: E402
from yard.site import Site  # noqa: E402

STEPS = {x.name: x for x in PLAN}
PAGES = ("README.md", "docs/benchmarks.md", "docs/coverage.png")


def finish(step, results, **changes):
    figure = report.Figure(step.arguments(results), ["abc"], ["a machine"],
                           f"table of {step.name} \\1", ["what", f"result of {step.name}"])
    step.folder(results).mkdir(parents=True, exist_ok=True)
    report.replace_file(step.folder(results) / f"{step.words[0]}.json",
                        json.dumps(asdict(replace(figure, **changes))))


@pytest.fixture
def results(tmp_path):
    """Of the whole plan, beside a copy of the real pages."""
    (tmp_path / "docs").mkdir()
    for page in PAGES:
        shutil.copy(ROOT / page, tmp_path / page)
    for step in PLAN:
        finish(step, tmp_path / "results")
    (tmp_path / "results/coverage/coverage.png").write_text("plot")
    return tmp_path / "results"


def pages(root):
    return [(root / x).read_text("latin-1") for x in PAGES]


def test_write_replaces_every_block_and_nothing_else(tmp_path, results):
    before = pages(tmp_path)
    manual.write(PLAN, HEADLINES, results, tmp_path)
    readme, page, plot = after = pages(tmp_path)
    assert "at commit `abc`, on a machine." in page and page.count("commit `") == 1
    assert all(page.count(f"`bench.py {x.command}`\n\ntable of {x.name} \\1") == 1 for x in PLAN)
    assert "| Engine | what | result of bugs <!-- bugs --> |" in readme and plot == "plot"
    for old, new in zip(before[:2], after):
        assert manual.BLOCK.sub("", old) == manual.BLOCK.sub("", new)
    manual.write(PLAN, HEADLINES, results, tmp_path)
    assert pages(tmp_path) == after


def test_the_manual_keeps_what_is_done_when_the_results_are_lost(tmp_path, results):
    manual.write(PLAN, HEADLINES, results, tmp_path)
    shutil.rmtree(results)
    finish(STEPS["speed"], results, commits=["def"], machines=["another"], text="new table",
           headline=["what", "new result"])
    finish(STEPS["bugs"], results, commits=["def"],
           arguments=[*STEPS["bugs"].words, "--trials", "9"])
    manual.write(PLAN, HEADLINES, results, tmp_path)
    readme, page, _ = pages(tmp_path)
    assert "at commit `def`, on another. These are still from other commits: bugs (`abc`)" in page
    assert "speed (`" not in page.replace("rewind-speed", "") and "table of speed" not in page
    assert "new table" in page and "table of bugs" in page
    assert "new result" in readme and "result of bugs" in readme and "result of speed" not in readme
    left = manual.steps_left(PLAN, "def", tmp_path)
    assert left == [x for x in PLAN if x.name != "speed"]

    shutil.rmtree(results)
    for step in left:
        finish(step, results, commits=["def"])
    (results / "coverage/coverage.png").write_text("plot")
    manual.write(PLAN, HEADLINES, results, tmp_path)
    readme, page, _ = pages(tmp_path)
    assert "All figures are of afl-sp at commit `def`, on a machine; and on another." in page
    assert "new table" in page and "new result" in readme and "abc" not in page
    assert not manual.steps_left(PLAN, "def", tmp_path)
    longer = replace(PLAN[0], command=PLAN[0].command + " --trials 9")
    assert manual.steps_left([longer, *PLAN[1:]], "def", tmp_path) == [longer]


@pytest.mark.parametrize("spoil, said", [
    (shutil.rmtree, "no finished step"),
    (lambda x: finish(STEPS["leaks"], x, commits=["def"]), "def in leaks"),
    (lambda x: finish(STEPS["state"], x, commits=["abc", "def"]), "def in state"),
    (lambda x: [finish(step, x, commits=["abc-dirty"]) for step in PLAN], "abc-dirty"),
    (lambda x: [finish(step, x, commits=["unknown"]) for step in PLAN], "unknown"),
    (lambda x: finish(STEPS["speed"], x, headline=[]), "speed gave no headline"),
    (lambda x: (x / "coverage/coverage.png").unlink(), "coverage.png is missing"),
    (lambda x: (x.parent / "README.md").write_text("<!-- figure: old -->\n<!-- end -->\n"),
     "disagree about headline, old")])
def test_write_refuses_and_changes_nothing(tmp_path, results, spoil, said):
    spoil(results)
    before = pages(tmp_path)
    with pytest.raises(Failure, match=said):
        manual.write(PLAN, HEADLINES, results, tmp_path)
    assert pages(tmp_path) == before


@pytest.mark.parametrize("step", PLAN, ids=lambda x: x.name)
def test_bench_takes_each_command_of_the_plan(tmp_path, step):
    command = sittings.Runner(tmp_path, tmp_path, ROOT, 0, 1).command(step)
    options = bench.command_line().parse_args(command[command.index(str(sittings.BENCH)) + 1:])
    assert options.results == step.folder(tmp_path)
    assert command[2] == ("0,1" if step.needs in (Needs.IDLE, Needs.JUDGED) else "0")


def test_a_figure_names_the_commits_of_its_kept_trials(tmp_path, monkeypatch):
    step = STEPS["speed"]
    monkeypatch.setattr(sys, "argv", ["bench.py", *step.arguments(tmp_path)])
    site = Site(tmp_path, step.folder(tmp_path), ROOT, 0, tmp_path / "lock")
    trials = {("p", fuzzer): [record.Record(tmp_path, version, "", 0, machine="another")]
              for fuzzer, version in (("afl-sp:none", "old"), ("afl++", "4.04c"))}
    report.publish(site, "speed", "table", details=["aside"], trials=trials, commits=["cache"])
    figure = step.figure(tmp_path)
    assert set(figure.commits) == {"old", "cache", site.commit()}
    assert figure.text == "table" and "another" in figure.machines and len(figure.machines) == 2


def test_a_run_takes_the_cheapest_first_and_goes_on_after_a_failure(tmp_path):
    steps = [Step(name, Needs.SHARED, minutes, name)
             for name, minutes in (("long", 9), ("broken", 2), ("done", 3), ("short", 1))]
    finish(steps[2], tmp_path)
    ran = []

    def perform(step):
        ran.append(step.name)
        if step.name != "broken":
            finish(step, tmp_path)

    assert sittings.carry_out(steps, tmp_path, perform) == [steps[1]]
    assert ran == ["short", "broken", "long"]


def test_two_runs_share_the_plan_and_leave_the_machine_to_an_idle_step(tmp_path):
    steps = [Step(f"s{n}", needs, n, f"s{n}") for n, needs in enumerate(
        (Needs.ONE_CORE, Needs.IDLE, Needs.IDLE, Needs.SHARED))]
    both_are_in = threading.Barrier(2)
    running, seen = [], []

    def perform(step):
        running.append(step)
        if step.needs is Needs.SHARED:
            both_are_in.wait(20)
        else:
            time.sleep(0.1)
        seen.append((step.name, step.needs is Needs.IDLE and len(running) > 1))
        running.remove(step)
        if step.needs is not Needs.SHARED:
            finish(step, tmp_path)

    runs = [threading.Thread(target=sittings.carry_out, args=(steps, tmp_path, perform))
            for _ in range(2)]
    for method in (threading.Thread.start, threading.Thread.join):
        list(map(method, runs))
    assert sorted(seen) == [(x, False) for x in ("s0", "s1", "s2", "s3", "s3")]


def test_status_and_commits_count_the_trials_of_an_unfinished_step(tmp_path):
    steps = [Step("half", Needs.SHARED, 120, "a", trials=2), Step("idle", Needs.IDLE, 60, "b")]
    (folder := tmp_path / "half/trials/p/afl-sp/1-60s").mkdir(parents=True)
    record.Record(folder, "old", "", 0).save()
    assert "about 2.0 hours on one core, or 1.5 on two" in sittings.status(steps, tmp_path)
    assert steps[0].commits(tmp_path) == {"old"}


def made_up(site, trial):
    """afl-sp does twice as well as the rest, which solve nothing."""
    folder, worth = trial.folder(site), 200 if trial.fuzzer.name == "afl-sp" else 100
    (folder / "out/default").mkdir(parents=True, exist_ok=True)
    state = {"variables": [{"name": "tcp_pcb.state", "rank": 1}], "feedbacks": []}
    done = record.Record(folder, "abc", "", 0, seconds=60, exec_rate=worth,
                         first_crash=1.5 if worth == 200 else None,
                         samples=[record.Sample(x, 1, 1, 1, 1, worth, worth, worth)
                                  for x in (30, 60)])
    for file, text in {record.STATE: json.dumps(state), "sp_state-30.json": json.dumps(state),
                       "out/default/fuzzer_stats": "stability : 100%", "agreement": "9 8 7 0",
                       "branches.json": json.dumps({"all": worth, "logic": worth})}.items():
        (folder / file).write_text(text)
    return done


@pytest.mark.parametrize("name, row, headline", [
    ("state", "| Geometric mean |  | 2.00 | 2.00 |  | 2.00 | 2.00 |", "ranks first in 1"),
    ("servers", "| Geometric mean |  |  | 2.00 |  |", "+100.0%, at 2.00 times"),
    ("speed", "| 2.00 | 2.00 |", "2.00 times AFL++'s; 2.00 times libFuzzer's"),
    ("challenges", "| 0 of 5 solved in 120 s | 0 of 5 solved in 30 s |", "1.50. Without"),
    ("rewind-speed", "| Geometric mean |  |  | 2.00 |", "2.00 times AFL++'s"),
    ("rewind-branches", "| readelf | 45 | 40 | 35 | 0 |", ""),
    ("rewind-game", "| 80.00 | 5 of 5 | 0 of 5 |", "")])
def test_the_plans_commands_give_their_tables(tmp_path, monkeypatch, name, row, headline):
    if name in ("state", "servers", "rewind-branches"):
        pytest.importorskip("scipy")
    step = STEPS[name]
    monkeypatch.setattr(series, "finished", made_up)
    monkeypatch.setattr(sys, "argv", ["bench.py", *step.arguments(tmp_path)])
    options = bench.command_line().parse_args()
    options.main(Site(tmp_path, options.results, ROOT, 0, tmp_path / "lock"), options)
    figure = step.figure(tmp_path)
    assert row in figure.text and headline in "".join(figure.headline)
    assert len(figure.headline) == (2 if name in HEADLINES else 0)
