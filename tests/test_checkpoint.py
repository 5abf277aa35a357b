"""What a checkpoint carries from one run to the next. The sizes of saves are in the unit test."""
import shutil

import pytest

import checkpoint_support as checkpoint
from support import FUZZ, TESTCASES, build, fuzz, run


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    maze = build(folder, TESTCASES / "challenges" / "maze.c")
    return maze, fuzz(folder, maze, executions=40_000).instance


@pytest.mark.parametrize("torn", [False, True], ids=["clean", "killed"])
def test_a_resume_keeps_every_pool_and_label_in_silence(tmp_path, campaign, torn):
    maze, earlier = campaign
    instance = shutil.copytree(earlier, tmp_path / "out" / "default")
    if torn:
        data = (earlier / "sp_checkpoint").read_bytes()
        (instance / "sp_checkpoint").write_bytes(data + data[checkpoint.HEADER_SIZE:][:30])
        (instance / ".partial.0").write_bytes(data[:100])
    done = run(FUZZ, "-i", "-", "-o", instance.parent, "-s", 2, "-E", 3000, "--", maze)
    assert "sp_checkpoint" not in done.stdout
    assert not {"sp_checkpoint.unread", ".partial.0"} & {each.name for each in instance.iterdir()}
    assert all(checkpoint.read(earlier / "sp_checkpoint"))  # It has both pools and labels.
    checkpoint.assert_keeps(instance / "sp_checkpoint", earlier / "sp_checkpoint")


def test_later_saves_are_appended(campaign):
    sections = checkpoint.sections((campaign[1] / "sp_checkpoint").read_bytes())
    assert [tag for tag, _ in sections].count(checkpoint.HEAD) > 1
