"""A rewound run must be the run of a fresh process, wherever it went on from."""
import functools
import os
import platform
import random
import shutil
import struct
import tempfile
from pathlib import Path

import pytest

from executor import (ALL, COMPARES, EDGES, EXTREME, FORKED, HISTORY, MARK, MAX, PLANNED, TRACE,
                      TUPLE, Executor, Workshop, processes_in)
from support import CC, CXX, FUZZ, ROOT, TARGETS, fuzz, make_seeds, run, saved, stats, wait_until

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 rewinds")

SOURCES = TARGETS / "rewind"
UNDONE = "brfBmMupzgocdDsxRhkvvFSPaeUnNLi"
SAVED_IN_THE_MIDDLE = "brBvvSPaenNi"
IOCTL, PRCTL = 16, 157


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")

    @functools.cache
    def compile_once(source, *flags):
        program = folder / f"{source}{len(list(folder.iterdir()))}"
        run(CXX if source.endswith(".cpp") else CC, "-O1", "-w", SOURCES / source, *flags, "-lm",
            "-o", program)
        return program

    run("cc", SOURCES / "forbid.c", "-o", folder / "forbid")
    compile_once.forbid = folder / "forbid"
    compile_once.drive = Workshop(folder)["drive"]
    return compile_once


@pytest.fixture
def start(compiled, tmp_path):
    opened = []
    (tmp_path / "data").write_bytes(random.Random(0).randbytes(20000))
    os.symlink(compiled("library.c", "-shared", "-fPIC"), tmp_path / "library.so")

    def start_executor(program, *arguments, settings=(), env=None):
        opened.append(Executor(compiled.drive, tmp_path, "-r", *settings, program, *arguments,
                               env=env))
        # The heap is made ready after the first rewound run, which moves what is allocated later.
        opened[-1].run(b"", b"", b"")
        return opened[-1]

    yield start_executor
    for executor in opened:
        executor.close()
    wait_until(lambda: not processes_in(tmp_path), "all processes to end")


def calls(rng, letters, count, least=0):
    return b"".join(bytes([ord(rng.choice(letters)), rng.randrange(least, 256)])
                    for _ in range(count))


def facts(results):
    return [(x.input, x.outcome, x.signal, x.exit_code, x.hits) for x in results]


def run_both_ways(ex, inputs, output=None):
    """Checks that they agree, and returns the share of the inputs that were rewound."""
    results, written = [], []
    for flags in (ALL, ALL | FORKED):
        if output:
            output.write_bytes(b"")
        results.append(ex.run(*inputs, flags=flags))
        written.append(output and output.read_text())
    rewound, fresh = results
    assert len(fresh) == len(inputs) and not any(x.rewound for x in fresh)
    for ours, true in zip(facts(rewound), facts(fresh), strict=True):
        assert ours == true
    assert written[0] == written[1] and (not output or written[0])
    return sum(x.rewound for x in rewound) / len(inputs)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("flags", [(), ("-static",), ("-fsanitize=address,undefined",)])
def test_random_programs_do_the_same_rewound_as_fresh(start, compiled, tmp_path, flags, seed):
    rng = random.Random(seed)
    letters = UNDONE.replace("L", "") if "-static" in flags else UNDONE
    start_up = calls(rng, letters.replace("M", ""), seed * 6, least=1)
    inputs = [calls(rng, letters, rng.randrange(30)) +
              (calls(rng, "!q", 1) + calls(rng, letters, 4)) * (rng.random() < 0.06)
              for _ in range(150)]
    ex = start(compiled("chaos.c", *flags), os.fsdecode(start_up), *["@@"] * (seed % 2),
               env={"OUTPUT": "1"} if seed % 4 < 2 else None)
    assert run_both_ways(ex, inputs, tmp_path / "output" if seed % 4 < 2 else None) > 0.7


def test_two_numbers_for_one_file_get_its_first_offset_back(start, compiled):
    """The second is touched first, by setting its flag, but moved last."""
    ex = start(compiled("chaos.c"), "o\x08d\x08")
    assert run_both_ways(ex, [b"X\x01R\x00R\x01"] * 4) == 1


def family(rng, prefix, tail, count=60):
    """Inputs that add to the prefix, or go back a little first."""
    return [prefix[:len(prefix) - 2 * rng.choice([0, 0, 0, 1, 3, 20])] + tail()
            for _ in range(count)]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("flags", [(), ("-fsanitize=address,undefined",)])
def test_so_do_those_that_go_on_from_the_middle(start, compiled, flags, seed):
    rng = random.Random(seed)
    letters = SAVED_IN_THE_MIDDLE.replace("i", "i" * (seed == 3)) + "w" * 12
    inputs = family(rng, calls(rng, letters, 60), lambda: calls(rng, UNDONE, rng.randrange(4)), 150)
    ex = start(compiled("chaos.c", *flags), "v1", *["@@"] * (seed % 2))
    assert run_both_ways(ex, inputs) > 0.7
    assert ex.info().resumed > 10


@pytest.mark.parametrize("pages", [1, 2, 3])
def test_faults_in_a_runs_own_mapping_do_not_hide_others_after_a_snapshot(start, compiled, pages):
    ex = start(compiled("chaos.c"), "")
    mapping = b"m" + bytes([4 * (pages - 1)])
    prefixes = [mapping + bytes([ord("w"), n]) * 8 for n in range(256)]
    # The first use of each slot takes faults too, and they would set off a search.
    ex.run(*(x + b"v\0" for x in prefixes[40:] for _ in range(2)))
    inputs = [x + b"v" + x[-1:] for x in prefixes[:40] for _ in range(2)]
    assert run_both_ways(ex, inputs) == 1
    assert ex.info().resumed > 10


def test_so_they_do_where_the_kernel_cannot_scan_for_pages(start, compiled):
    rng = random.Random(1)
    ex = start(compiled.forbid, IOCTL, compiled("chaos.c", "-fsanitize=address,undefined"), "b\x1c",
               settings=["-b"])
    assert run_both_ways(ex, [calls(rng, UNDONE, 20) for _ in range(60)]) > 0.7


def keys(rng, count):
    return bytes(rng.choice(b"abcdefg") for _ in range(count))


def games(count=60):
    rng = random.Random(2)
    return family(rng, keys(rng, 80), lambda: keys(rng, rng.randrange(4)) + rng.choice(
        [b"", b"", b"xa"]), count) + [b"", keys(rng, 5), keys(rng, 80) + b"#"]


@pytest.mark.parametrize("by_path", [False, True])
@pytest.mark.parametrize("way, resumes", [
    ("stdio", True), ("iostream", True), ("bytes", True), ("sized", True), ("iterator", None),
    ("backwards", None), ("once", False), ("blocks", False), ("duplicate", False),
    ("mapped", False), ("alias", False), ("removes", False)])
def test_every_way_of_reading_gets_the_whole_input(start, compiled, way, resumes, by_path):
    ex = start(compiled("readers.cpp"), way, *["@@"] * by_path)
    assert run_both_ways(ex, games()) > 0.9
    assert resumes is None or (ex.info().resumed > 10) == resumes


def test_cuts_are_still_tried_after_many_inputs_that_were_too_short(start, compiled):
    ex = start(compiled("readers.cpp"), "stdio")
    for _ in range(2):
        ex.run(*[b"abcdefg" * 2] * 550)
    ex.run(*games(200)[:200])
    assert ex.info().resumed > 10


def test_edges_that_vary_by_themselves_are_not_blamed_on_cuts(start, compiled):
    ex = start(compiled("readers.cpp"), "waits")
    ex.run(*games()[:60])
    assert ex.info().resumed > 10


def test_bytes_that_are_put_back_at_the_start_leave_the_heap_as_it_would_be(start, compiled):
    inputs = [b"a" * (1 + n % 2) + keys(random.Random(n), 20) for n in range(30)]
    assert run_both_ways(start(compiled("readers.cpp"), "sniffs"), games()[:20] + inputs) == 1


@pytest.mark.parametrize("kind", [TUPLE, EXTREME, HISTORY, EDGES])
def test_cells_compares_and_traces_are_those_of_the_whole_input(start, compiled, kind):
    ex = start(compiled("readers.cpp"), "stdio")

    def observe(flags):
        ex.plan("position", kind)
        for source in (MARK, MAX):
            ex.call("known", source)
        return [(sorted(x.cells), x.steps, x.hits, x.events[-150:], x.compares[-3:])
                for x in ex.run(*games(40)[:40], flags=flags)]

    first, again, fresh = observe(ALL), observe(ALL), observe(ALL | FORKED)
    assert ex.info().resumed > 40
    assert first == again == fresh and any(cell[0] == PLANNED for cell in first[0][0])
    for flags in (COMPARES, TRACE):
        assert observe(flags) == observe(flags | FORKED)


def counts(folder):
    return struct.unpack("4i", (folder / "counts").read_bytes())


def test_start_up_is_run_once_and_still_counts(start, compiled, tmp_path):
    ex = start(compiled("habits.c"), "none")
    before = counts(tmp_path)
    results = ex.run(*[b"a"] * 50, flags=ALL)
    assert [x - y for x, y in zip(counts(tmp_path), before)][:2] == [0, 50]
    assert results[-1].hits == ex.one(b"a", ALL | FORKED).hits


@pytest.mark.parametrize("habit", ["lock", "registers", "clock"])
def test_each_run_does_what_a_fresh_one_would(start, compiled, habit):
    """A folder made at start-up, the registers across a call, and its own time on the CPU."""
    results = start(compiled("habits.c"), habit).run(*[b"a"] * 30, flags=ALL)
    assert {(x.outcome, x.rewound) for x in results} == {("ok", 1)}


def test_a_bad_pointer_is_refused_as_the_kernel_would(start, compiled):
    assert start(compiled("habits.c"), "bad-pointer").one(b"a").exit_code == 9


def test_a_crash_is_that_of_a_fresh_process_even_if_it_is_rare(start, compiled):
    results = start(compiled("habits.c"), "flaky").run(b"a", b"bug", b"a", b"a", flags=ALL)
    assert [(x.outcome, x.rewound, x.history) for x in results] == [
        ("ok", 1, []), ("crash", 0, []), ("ok", 1, []), ("ok", 1, [])]


def test_a_hang_costs_only_its_process(start, compiled):
    ex = start(compiled("habits.c"), "hangs")
    ex.call("timeout", 700)
    assert ex.outcomes(b"a", b"h", b"a") == ["ok", "timeout", "ok"]
    assert ex.one(b"a").rewound


def test_the_timeout_leaves_room_for_start_up(start, compiled):
    ex = start(compiled("habits.c"), "slow-start")
    ex.call("timeout", 90)
    assert ex.one(b"a", ALL | FORKED).outcome == "ok"
    assert ex.one(b"bug").outcome == "crash"


def test_a_crash_is_not_lost_to_the_time_that_the_middle_saved(start, compiled):
    ex = start(compiled("readers.cpp"), "stdio")
    deep = b"a" * 3000
    ex.run(*[deep + bytes([key]) for key in b"abcdefg" * 3])
    ex.call("timeout", ex.one(deep, ALL | FORKED).run_ns // 2000000)
    assert ex.one(deep + b"#").outcome == "crash"


def campaign(compiled, folder, habit, *, seeds=[b"buf"], executions=3000, **keywords):
    return fuzz(folder, compiled("habits.c"), habit, seeds=seeds, executions=executions, **keywords)


def notes(done):
    return [line for line in done.stdout.splitlines() if "rewound" in line or "Rewinding" in line]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("setting, mode", [({}, "rewind"), ({"AFL_SP_REWIND": "start"}, "rewind"),
                                           ({"AFL_SP_REWIND": "0"}, "fork")])
def test_a_campaign_rewinds_unless_told_not_to(compiled, here, setting, mode):
    done = campaign(compiled, here, "none", env=setting)
    figures = stats(done.instance)
    assert figures["sp_exec_mode"] == mode and figures["stability"] == "100.00%"
    assert (int(figures["sp_rewound_execs"]) > 2000) == (mode == "rewind")
    assert (counts(here)[0] < 1000) == (mode == "rewind")
    assert saved(done.instance, "crashes") and not notes(done)


def test_it_needs_no_root_even_where_core_dumps_are_forbidden(compiled):
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        run("prlimit", "--core=0:0", shutil.copy(FUZZ, folder), "-i", make_seeds(folder),
            "-o", "out", "-E", 300, "--", shutil.copy(compiled("habits.c"), folder), "none",
            cwd=folder, **user)
        assert stats(folder / "out/default")["sp_exec_mode"] == "rewind"


def test_an_unknown_setting_is_refused(compiled, here):
    assert "0, start or 1" in campaign(compiled, here, "none", env={"AFL_SP_REWIND": "no"},
                                       status=1).stdout


@pytest.mark.parametrize("habit, reason", [("thread", "starts a thread"),
                                           ("child", "starts another process"),
                                           ("signal", "handles a signal"), ("call", "number 146")])
def test_a_program_that_cannot_be_rewound_is_forked_with_one_line(compiled, here, habit, reason):
    done = campaign(compiled, here, habit)
    note, = notes(done)
    assert reason in note and stats(done.instance)["sp_exec_mode"] == "fork"
    assert saved(done.instance, "crashes")


def test_so_is_any_where_a_container_forbids_it(compiled, here):
    done = fuzz(here, compiled.forbid, PRCTL, compiled("habits.c"), "none", seeds=[b"buf"],
                executions=3000, env={"AFL_SKIP_BIN_CHECK": "1"})
    note, = notes(done)
    assert "syscall user dispatch" in note and saved(done.instance, "crashes")


@pytest.mark.parametrize("habit, reason", [("remembers", "another path"),
                                           ("remembers-once", "another path"),
                                           ("counts-again", "another path"),
                                           ("crashes-again", "did not in a fresh process")])
def test_rewinding_is_turned_off_if_it_misleads(compiled, here, habit, reason):
    done = campaign(compiled, here, habit, seeds=[b"a"], executions=400)
    note, = notes(done)
    figures = stats(done.instance)
    assert "turned off" in note and reason in note
    assert figures["sp_exec_mode"] == "fork" and figures["stability"] == "100.00%"
    assert all(x.read_bytes().startswith(b"bug") for x in saved(done.instance, "crashes"))


@pytest.mark.parametrize("seed", range(12))
def test_but_not_for_a_program_that_seeds_itself(compiled, here, seed):
    (here / "counts").write_bytes(struct.pack("4i", seed << 16, 0, 0, 0))
    done = campaign(compiled, here, "salted", seeds=[b"abcdefg", b"aaaaaaa"], executions=400)
    assert not notes(done) and stats(done.instance)["sp_exec_mode"] == "rewind"


def test_nor_for_one_stall_in_a_loop_that_waits_for_the_clock(compiled, here):
    done = campaign(compiled, here, "stalls", seeds=[b"a"], executions=400)
    assert not notes(done) and stats(done.instance)["sp_exec_mode"] == "rewind"
    assert stats(done.instance)["stability"] != "100.00%"


@pytest.mark.parametrize("setting, start_ups", [({}, range(20, 40)),
                                                ({"AFL_SP_REWIND": "1"}, range(1, 8))])
def test_the_tools_rewind_only_when_asked(compiled, here, setting, start_ups):
    (here / "in").mkdir()
    for number in range(20):
        (here / "in" / str(number)).write_text("b" * number + "a")
    run(ROOT / "afl-showmap", "-i", "in", "-o", "maps", "--", compiled("habits.c"), "none",
        env=setting)
    assert counts(here)[0] in start_ups and len(list((here / "maps").iterdir())) == 20


def test_a_limit_on_memory_is_the_same_rewound_as_fresh(start, compiled):
    """Each call asks for 512 KiB more."""
    ex = start(compiled("chaos.c"), "", settings=["-m", 30])
    inputs = [b"A\1" * count for count in range(0, 80, 4)]
    assert run_both_ways(ex, inputs) == 1
    assert [x.exit_code == 50 for x in ex.run(inputs[1], inputs[-1], flags=ALL)] == [False, True]


def test_counters_of_another_compiler_keep_their_start_up(start, tmp_path):
    run("clang", "-O1", "-fsanitize-coverage=inline-8bit-counters", "-c", SOURCES / "habits.c",
        "-o", tmp_path / "habits.o")
    run(CC, tmp_path / "habits.o", "-o", tmp_path / "habits")
    ex = start(tmp_path / "habits", "none")
    ex.call("restart")
    assert run_both_ways(ex, [b"a", b"bu", b"a"]) == 1
