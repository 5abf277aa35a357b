"""--changed works first on the inputs near a change, and on its variables."""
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


def change(folder, old, new):
    """Builds the target after that edit, and returns it with the flags that give the diff."""
    commit(folder / "top", {"rooms.c": ROOMS})
    commit(folder / "top", {"rooms.c": ROOMS.replace(old, new)})
    (folder / "pr.diff").write_bytes(git(folder / "top", "show"))
    return build(folder, folder / "top/rooms.c"), ["--changed", folder / "pr.diff"]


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

    def runs_in_room(name, flags):
        (tmp_path / name).mkdir()
        tally = tmp_path / name / "tally"
        tally.write_bytes(bytes(8))
        ci(tmp_path / name, target, status=0, executions=100_000, seeds=[*SEEDS, IN_CELLAR],
           flags=flags, env={"ROOMS_TALLY": str(tally), "AFL_SP_FEEDBACK": "none"})
        return struct.unpack("Q", tally.read_bytes())[0]

    assert runs_in_room("aimed", aim) > 5 * runs_in_room("plain", [])


def test_state_time_goes_to_the_variable_that_the_change_stores(tmp_path):
    target, aim = change(tmp_path, "depth++;", "++depth;")

    def share_of_depth(name, flags):
        (tmp_path / name).mkdir()
        feedbacks = state(ci(tmp_path / name, target, status=0, executions=200_000,
                             seeds=[*SEEDS, IN_CELLAR], flags=flags).instance)["feedbacks"]
        return (sum(x["executions"] for x in feedbacks if "depth" in x["variables"]) /
                sum(x["executions"] for x in feedbacks))

    assert share_of_depth("aimed", aim) > 0.5 > share_of_depth("plain", [])
