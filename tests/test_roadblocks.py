"""The coverage engine alone passes what random edits cannot."""
import pytest

from support import TARGETS, build, fuzz, saved, stats

SOURCE = TARGETS / "mutate" / "roadblocks.c"
ALONE = {"AFL_SP_FEEDBACK": "none", "AFL_BENCH_UNTIL_CRASH": "1"}
PASSWORD = b'op\0n "s\\\xff'
ENTRY = 'word@2="op\\x00n \\"s\\\\\\xff"'


def attack(folder, roadblock, seed, executions=20000, **keywords):
    target = build(folder, SOURCE, f"-DROADBLOCK={roadblock}")
    done = fuzz(folder, target, executions=executions, seeds=[seed], env=ALONE, **keywords)
    done.crashes = [path.read_bytes() for path in saved(done.instance, "crashes")]
    return done


@pytest.mark.parametrize("roadblock, seed, expected", [
    ("magic", b"a", bytes.fromhex("cafe1234")),
    ("both_at_once", b"abcdefgh", bytes.fromhex("9182736455aa1234")),
    ("range", bytes(16), bytes.fromhex("7a5b3c")),
    ("cases", b"a", bytes.fromhex("7a9c01fe")),
    ("strings", b"a", b"application/octet-stream"),
    ("letters", b"a", b"incomprehensibilities"),
    ("decimal", b"n=12", b"-918273645"),
    ("checksum", b"some text to be summed", b""),
    ("nested", b"\0\x0a\0\7\0\4text\xe2\xe1\xe0", b"\xe2"),
])
def test_a_roadblock_falls(tmp_path, roadblock, seed, expected):
    crashes = attack(tmp_path, roadblock, seed).crashes
    assert crashes and expected in crashes[0]


def test_the_size_limit_grows(tmp_path):
    assert len(attack(tmp_path, "long_input", b"a", executions=2000000).crashes[0]) >= 4096


def test_the_size_limit_stops_at_the_users(tmp_path):
    assert not attack(tmp_path, "long_input", b"a", executions=500000, flags=["-G", 4095]).crashes


@pytest.mark.parametrize("content", [
    f"# words\n{ENTRY}\n".encode(),
    f"\ufeff  {ENTRY} \r\n\r\n\"other\"".encode(),
    f"# words\r\n{ENTRY}\r\n".encode("utf-16"),
], ids=["clean", "notepad", "utf-16"])
def test_a_dictionary_file(tmp_path, content):
    (tmp_path / "words").write_bytes(content)
    done = attack(tmp_path, "password", b"a", flags=["-x", f"{tmp_path}/words@2"])
    assert done.crashes[0].startswith(PASSWORD)
    assert ", line" not in done.stdout


def test_entries_above_the_level_stay_out(tmp_path):
    (tmp_path / "words").write_text(f"{ENTRY}\nbare\n")
    done = attack(tmp_path, "password", b"a", flags=["-x", f"{tmp_path}/words@1"])
    assert not done.crashes
    assert f"'{tmp_path}/words', line 2: skipped" in done.stdout


def test_a_dictionary_folder(tmp_path):
    folder = tmp_path / "me@1"
    folder.mkdir()
    for name, token in [("word", PASSWORD), ("empty", b""), ("long", bytes(129))]:
        (folder / name).write_bytes(token)
    done = attack(tmp_path, "password", b"a", flags=["-x", folder])
    assert done.crashes[0].startswith(PASSWORD)
    assert f"'{folder}/long': skipped, as a token may have 128 bytes" in done.stdout


def test_a_missing_dictionary(tmp_path):
    done = attack(tmp_path, "password", b"a", flags=["-x", tmp_path / "nothing"], status=1)
    assert f"{tmp_path}/nothing" in done.stdout and "No such file" in done.stdout


def test_a_seed_and_a_count_repeat_the_run(tmp_path):
    queues = []
    for name in "first", "second":
        (tmp_path / name).mkdir()
        done = attack(tmp_path / name, "nested", b"\0\3\0\0\xe1\xe0")
        queues.append([path.read_bytes() for path in saved(done.instance, "queue")])
    assert queues[0] == queues[1] and len(queues[0]) > 3


def test_hanging_mutants_do_not_take_over(tmp_path):
    target = build(tmp_path, SOURCE, "-DROADBLOCK=tar_pit")
    done = fuzz(tmp_path, target, executions=20000, seeds=[b"a", b"the tar pit" + bytes(89)],
                flags=["-t", 200], env={**ALONE, "AFL_DISABLE_TRIM": "1"})
    assert saved(done.instance, "hangs")
    assert int(stats(done.instance)["total_tmout"]) < 20
