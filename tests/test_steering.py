"""More time goes to the inputs near unreached code; with --changed, to those near the change, and
to its variables."""
import re
import shutil
import struct

import pytest

from ci_support import ci
from git_support import commit, git
from support import TARGETS, build, saved, state, stats

ROOMS = (TARGETS / "source" / "rooms.c").read_text()
SEEDS = [bytes([room, bits, 0, 0]) for room in range(32) for bits in (0, 15)]
IN_CELLAR = b"z\0\0\0"


def change(folder, old, new, source=ROOMS):
    """Builds the target after that edit, and returns it with the flags that give the diff."""
    commit(folder / "top", {"rooms.c": source})
    commit(folder / "top", {"rooms.c": source.replace(old, new)})
    (folder / "pr.diff").write_bytes(git(folder / "top", "show"))
    return build(folder, folder / "top/rooms.c"), ["--changed", folder / "pr.diff"]


def count_runs(folder, target, flags=(), executions=100_000):
    """Of a job without inference, those that enter the room with the cellar."""
    folder.mkdir(exist_ok=True)
    tally = folder / "tally"
    tally.write_bytes(bytes(8))
    ci(folder, target, status=0, executions=executions, seeds=[*SEEDS, IN_CELLAR], flags=flags,
       env={"ROOMS_TALLY": str(tally), "AFL_SP_FEEDBACK": "none"})
    return struct.unpack("Q", tally.read_bytes())[0]


def test_the_entry_that_a_removed_check_turned_away_runs_first(tmp_path):
    commit(tmp_path / "top", {"rooms.c": ROOMS})
    cached = ci(tmp_path, build(tmp_path, tmp_path / "top/rooms.c"), status=0, executions=100,
                seeds=[*SEEDS, IN_CELLAR, b"z\0\0\xff"]).instance
    before = int(stats(cached)["execs_done"])
    shutil.rmtree(tmp_path / "top")
    target, aim = change(tmp_path, "    if (data[3] > 200)\n        return;\n", "")

    def runs_to_crash(name, flags):
        shutil.copytree(tmp_path / "out", tmp_path / name / "out")
        crash, = saved(ci(tmp_path / name, target, status=2, seeds=None, flags=flags).instance,
                       "crashes")
        return int(re.search(r"execs:(\d+)", crash.name)[1]) - before

    assert runs_to_crash("aimed", aim) < 10 < len(SEEDS) < runs_to_crash("plain", [])


@pytest.mark.parametrize("old, new", [
    ("width > 9", "width > 8"),
    ("        __builtin_trap();", "        sink = 0;")], ids=["reached", "out of reach"])
def test_most_runs_go_towards_the_change(tmp_path, old, new):
    target, aim = change(tmp_path, old, new)

    assert count_runs(tmp_path / "aimed", target, aim) > 3 * count_runs(tmp_path / "plain", target)


TWINS = "".join(f"""int count_{name}(const char *data, unsigned long size) {{
        int {name} = 0;
        for (unsigned long i = 0; i < size && {name} < 1000; i++)
            if (data[i] == '{letter}')
                {name}++;
        return {name};
    }}\n""" for name, letter in (("ins", "<"), ("outs", ">"))) + """volatile int sink;
    int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
        sink = count_ins(data, size) + count_outs(data, size);
        return 0;
    }\n"""


@pytest.mark.parametrize("changed, other", [("ins", "outs"), ("outs", "ins")])
def test_state_time_goes_to_the_variable_that_the_change_stores(tmp_path, changed, other):
    target, aim = change(tmp_path, f" {changed}++", f" ++{changed}", TWINS)
    feedbacks = state(ci(tmp_path, target, status=0, executions=300_000, seeds=[b"<<>>"],
                         flags=aim).instance)["feedbacks"]
    ours, theirs = (sum(x["executions"] for x in feedbacks if x["variables"][:1] == [name])
                    for name in (changed, other))
    assert ours > 2 * theirs


def test_more_runs_go_to_the_room_next_to_much_unreached_code(tmp_path):
    def runs_in_room(room):
        (folder := tmp_path / room).mkdir()
        hall = f"if (data[0] == {room}) if (sink == -1) {{\n" + "sink++;\n" * 1000 + "}\n"
        (folder / "rooms.c").write_text(ROOMS.replace("ALL_ROOMS();", f"ALL_ROOMS();\n{hall}"))
        return count_runs(folder, build(folder, folder / "rooms.c"), executions=300_000)

    assert runs_in_room(str(ord("z"))) > 2 * runs_in_room("0")
