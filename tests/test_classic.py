"""Targets built by AFL and AFL++, by a mock of the protocol's other forms, and by plain cc."""
import pytest

from support import ROOT, TARGETS, fuzz, make_seeds, run, saved, stats

SOURCES = TARGETS / "tools"
PEER_CC = "/usr/bin/afl-clang-fast"


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    program = tmp_path_factory.mktemp("mock") / "mock_server"
    run("cc", "-D_GNU_SOURCE", SOURCES / "mock_server.c", "-o", program)
    return program


def maps_of(folder, inputs, *target, flags=(), env=None):
    """The hit counts of each input, all run through one fork server, shortest first."""
    done = run(ROOT / "afl-showmap", "-r", *flags, "-i", make_seeds(folder, *inputs), "-o",
               folder / "maps", "--", *target, env=env)
    texts = [(folder / "maps" / f"seed{n}").read_text() for n in range(len(inputs))]
    return [dict(map(int, line.split(":")) for line in text.split()) for text in texts], done.stdout


@pytest.mark.parametrize("greeting, last_edge", [
    ("bare", 65535),
    ("0x8f000001", 65535),
    ("options size=301", 300),
    ("options size=301 shm", 300),
    ("options size=301 tokens", 300),
    ("options size=200000 shm tokens", 199999),
    ("versioned size=301", 300),
    ("versioned size=301 shm tokens", 300),
    ("versioned size=320 tail score", 319),
    ("versioned size=9000000", 8999999 - 2**23),
    ("versioned size=20000000 strict", 19999999 - 2**24),
])
def test_greetings(mock, greeting, last_edge, tmp_path):
    maps, _ = maps_of(tmp_path, [b"AAB", b"CCCC"], mock, *greeting.split())
    assert maps == [{65: 2, 66: 1, last_edge: 1}, {67: 4, last_edge: 1}]


@pytest.mark.parametrize("greeting, said", [
    ("0xeffe0002", "AFL_LLVM_MAP_ADDR"),
    ("0xf800088f", "could not attach"),
    ("0xf800018f", "more than 512 MiB"),
    ("0xeffe0040", "comparison logging"),
    ("0xeffe4000", "do not know"),
    ("0x41464c02", "newer version"),
    ("versioned size=0x30000000", "limits"),
    ("bare pid=0xeffe0008", "could not attach"),
    ("bare pid=0", "could not fork"),
])
def test_refusals(mock, greeting, said, tmp_path):
    done = run(ROOT / "afl-showmap", "-i", make_seeds(tmp_path), "-o", tmp_path / "maps", mock,
               *greeting.split(), status=1)
    assert said in done.stdout


@pytest.mark.parametrize("trouble", [b"wait forever", b"kill server", b"stop server"])
def test_the_run_goes_on_after_trouble(mock, trouble, tmp_path):
    maps, said = maps_of(tmp_path, [trouble, b"Z" * 20], mock, "versioned", flags=["-t", "3000"])
    assert "seed0' times out" in said and maps[1] == {90: 20, 65535: 1}


def test_ijon_maxima_are_cells_and_not_counters(mock, tmp_path):
    greeting = ["versioned", "size=320", "ijon", "tail"]
    maps, _ = maps_of(tmp_path, [b"AB"], mock, *greeting)
    assert maps == [{65: 1, 66: 1, 319: 1, 320 + 65: 1}]
    done = fuzz(tmp_path, mock, *greeting, "shm", executions=500, seeds=[b"A\xfe", b"\xfe\xff"])
    assert (done.instance / "ijon_max" / "7").read_bytes()[-1] == 0xff


@pytest.mark.parametrize("greeting", ["options", "versioned"])
def test_the_offered_dictionary_is_used(mock, greeting, tmp_path):
    done = fuzz(tmp_path, mock, greeting, "tokens", "shm", executions=20000,
                env={"AFL_BENCH_UNTIL_CRASH": "1"})
    assert b"open sesame!!" in saved(done.instance, "crashes")[0].read_bytes()


def test_the_offered_dictionary_can_be_declined(mock, tmp_path):
    done = fuzz(tmp_path, mock, "versioned", "tokens", "shm", executions=10,
                env={"AFL_NO_AUTODICT": "1"})
    assert stats(done.instance)["auto_dict_entries"] == "0"
    done = fuzz(tmp_path, mock, "versioned", "tokens", "shm", executions=10)
    assert stats(done.instance)["auto_dict_entries"] == "2"


@pytest.mark.parametrize("name", ["AFL_MAP_SIZE", "AFL_MAPSIZE"])
def test_a_map_size_that_the_greeting_lacks_can_be_given(mock, name, tmp_path):
    maps, _ = maps_of(tmp_path, [b"A"], mock, "bare", "size=100001", env={name: "100001"})
    assert maps == [{65: 1, 100000: 1}]


@pytest.mark.parametrize("compiler, flags, arguments, env", [
    ("/usr/bin/afl-gcc", [], ["@@"], {}),
    (PEER_CC, [], [], {}),
    (PEER_CC, [], ["@@"], {"AFL_NO_FORKSRV": "1"}),
    (PEER_CC, ["-DLOOP"], [], {}),
    (PEER_CC, ["-DSHARED"], [], {}),
    (PEER_CC, ["-DHARNESS", "-fsanitize=fuzzer,address"], [], {}),
    (ROOT / "afl-sp-cc", [], [], {"AFL_NO_FORKSRV": "1"}),
], ids=["afl-gcc", "fork", "exec", "loop", "shared", "harness", "ours-by-exec"])
def test_real_builds(compiler, flags, arguments, env, tmp_path):
    target = tmp_path / "words"
    run(compiler, "-O0", *flags, SOURCES / "words.c", "-o", target,
        env={"AFL_DONT_OPTIMIZE": "1"})
    inputs = [b"x", b"left", b"hang!", b"crash!", b"xx left", b"xxx exit", b"xxxxx left"]
    maps, said = maps_of(tmp_path, inputs, target, *arguments, flags=["-t", "3000"], env=env)
    assert "seed2' times out" in said and "seed3' crashes" in said and said.count("[!]") == 2
    assert set(maps[4]) == set(maps[6]) != set(maps[0])

    (tmp_path / "tokens").write_text('"crash"\n')
    (tmp_path / "run").mkdir()
    done = fuzz(tmp_path / "run", target, *arguments, executions=20000,
                flags=["-x", tmp_path / "tokens"], env={**env, "AFL_BENCH_UNTIL_CRASH": "1"})
    assert saved(done.instance, "crashes") and "afl-sp-cc" in done.stdout
    assert ("persistent" in stats(done.instance)["target_mode"]) == bool(flags)


def test_a_persistent_process_is_kept_or_replaced_as_asked(tmp_path):
    target = tmp_path / "words"
    run(PEER_CC, "-DSHARED", SOURCES / "words.c", "-o", target)
    assert "seed1' crashes" in maps_of(tmp_path, [b"prime", b"fire it"], target)[1]
    (tmp_path / "in").write_text("prime and fire")
    run(ROOT / "afl-tmin", "-tnone", "-i", tmp_path / "in", "-o", tmp_path / "least", target)
    assert (tmp_path / "least").read_text() == "primefire"


def test_blind_fuzzing(tmp_path):
    run("cc", SOURCES / "words.c", "-o", tmp_path / "words")
    (tmp_path / "tokens").write_text('"crash"\n')
    fuzz(tmp_path, tmp_path / "words", executions=5000, flags=["-n", "-x", tmp_path / "tokens"],
         env={"AFL_BENCH_UNTIL_CRASH": "1"})
    assert b"crash" in saved(tmp_path / "out", "crashes")[0].read_bytes()
