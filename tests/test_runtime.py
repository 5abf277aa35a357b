"""The runtime and the executor, together: what a batch reports, and what it survives."""
import os
import shutil
import signal

import pytest

from executor import (ALL, COMPARES, EDGES, EXTREME, FIRST, FRESH, MARK, MAX, PLANNED, SOURCES,
                      STATE_BASE, TRACE, Executor, Workshop, processes_in)
from support import build, run, saved, stats, wait_until

WAYS = ["harness", "plain", "plain @@", "loop", "loop @@", "shared"]
every_way = pytest.mark.parametrize("way", WAYS)
both_ways = pytest.mark.parametrize("way", ["harness", "plain"])

# Runs that must not time out share a batch with these, even on a loaded machine.
HANG_MS = 700


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("built"))


@pytest.fixture
def start(built, tmp_path):
    opened = []

    def start_executor(way, *settings, env=None):
        name, *arguments = way.split() if isinstance(way, str) else [way]
        program = built[name] if isinstance(name, str) else name
        opened.append(Executor(built["drive"], tmp_path, *settings, program, *arguments, env=env))
        return opened[-1]

    yield start_executor
    for executor in opened:
        executor.close()
    wait_until(lambda: not processes_in(tmp_path), "all processes to end")


def indices(results):
    return [result.index for result in results]


def reached(result):
    return sorted(at for _, _, _, at in result.cells)


def states(result):
    return {index: count for index, count in result.hits.items() if index >= STATE_BASE}


# What a batch reports.

@pytest.mark.parametrize("way", ["harness", "plain", "plain @@", "static"])
def test_only_new_count_classes_are_reported(start, way):
    ex = start(way)
    assert indices(ex.run(b"r\x09", b"r\x09", b"r\x0a", b"r\x28", b"r\x29")) == [0, 3]
    assert ex.ran == 5
    assert ex.run(b"r\x09") == []
    sample, = ex.run(b"r\x09", b"r\x09", flags=FIRST)
    assert sample.index == 0 and sample.run_ns > 0 and 9 in sample.hits.values()


@every_way
def test_start_up_and_earlier_runs_count_for_no_input(start, way):
    results = start(way).run(*[b"r\x05"] * 8, flags=ALL)
    assert indices(results) == list(range(8))
    assert {max(result.hits.values()) for result in results} <= {5, 6}
    assert len({str(result.hits) for result in results}) <= (2 if way in WAYS[3:] else 1)


@pytest.mark.parametrize("way", WAYS[:5])
def test_a_short_input_follows_a_long_one_intact(start, way):
    results = start(way).run(b"S" * 90, b"SS", b"U", b"S" * 7, flags=ALL)
    assert [result.exit_code for result in results] == [90, 2, 0, 7]


def test_the_caller_can_overrule_what_is_seen(start):
    ex = start("harness")
    edge = max(ex.one(b"r\x09").hits.items(), key=lambda hit: hit[1])[0]
    ex.call("seen", edge, 0)
    assert indices(ex.run(b"r\x09", b"r\x09")) == [0]
    for index in range(ex.info().edges):
        ex.call("seen", index, 255)
    assert ex.run(b"r\x50") == []


def test_dropped_results_are_news_again(start):
    ex = start("harness")
    ex.plan("level")
    assert indices(ex.run(b"r\x01", b"r\x20", b"v\x05", wanted=1)) == [0]
    again = ex.run(b"r\x01", b"r\x20", b"v\x05")
    assert indices(again) == [1, 2] and reached(again[1]) == [5]


def test_a_rejected_input_shows_nothing(start):
    ex = start("harness")
    assert ex.run(b"j") == []
    result = ex.one(b"j")
    assert result.rejected and result.hits == {}


def test_a_loop_ends_after_its_count_and_fresh_means_fresh(start):
    def run_numbers(results):
        return [max(result.hits.values()) for result in results]

    first = run_numbers(start("shared").run(*[b"n"] * 7, flags=ALL))
    assert first == first[:3] * 2 + first[:1] and first[0] < first[2]
    ex = start("harness")
    ex.run(*[b"n"] * 5)
    assert run_numbers([ex.one(b"n", ALL | FRESH)]) == first[:1]


# Plans, traces, compares and annotations.

@both_ways
def test_cells_follow_the_plan(start, way):
    ex = start(way)
    assert ex.one(b"v\x01").cells == []
    ex.plan("level")
    first, second, shorter = ex.run(b"v\x01\x02\x01", b"v\x02\x01\x02", b"v\x01\x02\x03", b"v\x02")
    assert (reached(first), first.steps) == ([1, 2], 3)
    assert (second.index, reached(second), second.hits) == (2, [3], {})
    assert reached(shorter) == [2]
    ex.call("restart")
    assert reached(ex.one(b"v\x01\x02\x09")) == [9]
    ex.plan("other")
    assert reached(ex.one(b"v\x30")) == [0x31]
    ex.call("plan", 0)
    assert ex.one(b"v\x40").cells == []


@both_ways
def test_each_edge_is_a_cell_in_each_state_and_is_still_counted(start, way):
    ex = start(way)
    plain = ex.one(b"v\x01\x02")
    ex.plan("level", EDGES)
    first = ex.one(b"v\x01\x02")
    assert first.hits == plain.hits
    assert set(reached(first)) == {0, 1, 2} and len(first.cells) >= len(plain.hits)
    assert ex.run(b"v\x01\x02") == []
    other, = ex.run(b"v\x03\x02")
    assert reached(other) == [3] * reached(first).count(1)
    # The way out of the program has not been taken in this state yet.
    last, = ex.run(b"v\x02\x01")
    assert 1 in reached(last) and 0 not in reached(last)


def test_a_run_keeps_its_best_value_and_known_cells_hide_worse_ones(start):
    ex = start("harness")
    ex.plan("level", EXTREME)
    (_, key, value, at), = ex.one(b"v\x03\x09\x05").cells
    assert value == at == 9
    ex.call("known", PLANNED, key, 20, 1)
    assert [reached(r) for r in ex.run(b"v\x14", b"v\x15", b"v\x15", flags=ALL)] == [[], [21], []]


@both_ways
def test_a_crash_shows_its_cells_but_does_not_use_them_up(start, way):
    ex = start(way)
    ex.plan("level")
    crash, good = ex.run(b"v\x07!", b"v\x07\x08")
    assert crash.outcome == "crash" and reached(crash) == [7, ord("!")]
    assert reached(good) == [7, 8]


def test_known_cells_outgrow_their_first_table(start):
    ex = start("harness")
    inputs = [b"ax" + bytes([state]) + b"".join(b"s" + bytes([v]) for v in range(100))
              for state in range(40)]
    assert sum(len(result.cells) for data in inputs for result in ex.run(data)) == 4000
    assert [result for result in ex.run(*inputs) if result.cells] == []


@both_ways
def test_tracing_records_every_store_up_to_a_quota_and_then_stops(start, way):
    ex = start(way)
    ex.plan("other")
    sites = ex.sites("level")
    short, long, crash = ex.run(b"v\x04\x02", b"v" + b"\x01" * 3000, b"v!", flags=TRACE)
    assert [value for site, value in short.events if site in sites] == [4, 2]
    assert sum(site in sites for site, _ in long.events) == 1024
    assert [value for site, value in crash.events if site in sites] == [ord("!")]
    after = ex.one(b"v\x04")
    assert after.events == [] and reached(after) == [5]


def test_a_batch_goes_on_when_its_results_fill_the_room(start):
    results = start("harness").run(*[b"v" + b"\x01" * 1100] * 70, flags=TRACE)
    assert indices(results) == list(range(70))
    assert sum(len(result.events) for result in results) * 16 > 1 << 20


@both_ways
def test_compares_keep_a_places_first_and_last_operands(start, way):
    ex = start(way)
    assert [b"guess".hex(), b"password".hex()] in ex.one(b"Cguess\0", COMPARES).compares
    words = [bytes([n, 1, 1, 1]) for n in range(200)]
    log = ex.one(b"C" + words[0] * 5 + b"".join(words), COMPARES).compares
    assert [left for left, right in log if right == "efbeadde"] == \
        [word.hex() for word in words[:24] + words[-8:]]
    assert ex.one(b"Cguess").compares == []


@both_ways
def test_marks_and_maxima(start, way):
    ex = start(way)
    marked = ex.one(b"as1s1i2i2i2m5m9m3")
    assert sorted(states(marked).values()) == [1, 3]
    assert sorted(cell[0] for cell in marked.cells) == [MARK, MARK, MAX]
    assert [MAX, 8, ord("9"), 0] in marked.cells
    assert states(ex.one(b"ar1")) == {}
    ex.call("known", MAX)
    assert ex.one(b"am1").cells == [[MAX, 8, ord("1"), 0]]
    assert ex.one(b"am2!!").cells == [[MAX, 8, ord("2"), 0]]


@both_ways
def test_state_and_switches_shape_the_edges(start, way):
    ex = start(way)
    one, same, two, none = ex.run(b"ax1r\x09", b"ax1r\x09", b"ax2r\x09", b"ar\x09", flags=ALL)
    assert states(one) == states(same) and 9 in states(one).values()
    assert not states(one).keys() & states(two).keys() and not states(none)
    assert 9 in states(ex.one(b"ax1r\x09!!")).values()

    def most(data):
        return max(ex.one(data).hits.values(), default=0)

    assert most(b"ar\x20-.r\x40+.r\x10") in (0x30, 0x32)
    assert most(b"a-.r\x40") < 5 and most(b"ar\x40") >= 0x40
    assert most(b"ar\x400.") < 5
    assert most(b"ar\x40k.") == 0


@both_ways
@pytest.mark.parametrize("settings", [[], ["-a"]], ids=["served", "exec"])
def test_each_run_may_start_with_coverage_off(start, way, settings):
    ex = start(f"{way}-off", *settings)
    inputs = [b"ar\x40n.r\x10", b"ar\x40", b"an.r\x10f.r\x40"]
    most = [max(result.hits.values(), default=0) for result in ex.run(*inputs, flags=ALL)]
    assert most[0] in (0x10, 0x11) and most[1] <= 1 and most[2] in (0x10, 0x11)


@both_ways
def test_an_interesting_value_is_a_count(start, way):
    ex = start(way)
    first, _, other = ex.run(b"av\x01", b"av\x01", b"av\x40", flags=ALL)
    (index, count), = states(first).items()
    assert count == 1 and states(other) == {index: 0x40} and not states(ex.one(b"ar\x01"))


@both_ways
def test_libraries_keep_their_numbers(start, built, tmp_path, way):
    for name in ("one.so", "two.so"):
        shutil.copy(built[name], tmp_path)
    ex = start(way)
    before = ex.info()
    one, two = ex.run(b"d1\xff", b"d2\xff", flags=ALL)
    after = ex.info()
    assert after.units == before.units + 2 and before.edges <= max(one.hits) < max(two.hits)
    ex.plan("two")
    ex.call("restart")
    two_again, one_again, unloaded = ex.run(b"d2\xff", b"d1\xff", b"d2\x05", flags=ALL)
    assert (one_again.hits, two_again.hits) == (one.hits, two.hits)
    assert (reached(two_again), reached(one_again), reached(unloaded)) == ([255], [], [5])
    ex.plan("one")
    assert reached(ex.one(b"d1\x06")) == [6] and ex.info().edges == after.edges


def test_the_targets_own_mutator(start):
    ex = start("mutator")

    def mutants(seed):
        ex.add(b"Aparent", b"!fatal", *[b"Bparent"] * 10)
        ex.send("mutate", 0, seed, 12)
        results = ex.results()
        assert indices(results) == list(range(12))
        return [result.input for result in results]

    made = mutants(1)
    assert ex.info().custom_mutator and made[1] == b"!fatal"
    assert [m[:1] for m in made] == [b"A", b"!"] + [b"B"] * 10
    assert len(set(made)) > 6 and max(map(len, made)) <= 12
    assert mutants(1) == made != mutants(1000)


# Targets that misbehave.

@every_way
def test_the_right_input_is_blamed(start, way):
    ex = start(way, "-x", 9)
    results = ex.run(b"r1", b"c", b"e\x03", b"r1", b"t!", b"e\x09", b"t.", b"f", b"r1", flags=ALL)
    assert [(r.outcome, r.signal, r.exit_code) for r in results] == [
        ("ok", 0, 0), ("crash", 6, 0), ("ok", 0, 3), ("ok", 0, 0), ("crash", 6, 0),
        ("crash", 0, 9), ("ok", 0, 0), ("ok", 0, 0), ("ok", 0, 0)]
    assert all(result.hits for result in results)


@both_ways
def test_hangs_end_even_if_the_kill_signal_is_ignored(start, way):
    ex = start(way, "-k", int(signal.SIGTERM))
    ex.run(b"r1")
    ex.call("timeout", HANG_MS)
    assert ex.outcomes(b"r1", b"h", b"r1", b"H", b"r1") == ["ok", "timeout", "ok", "timeout", "ok"]


@every_way
def test_closing_every_descriptor_loses_nothing(start, way):
    results = start(way).run(b"z", b"r\x09", b"z", b"c", b"SSS", flags=ALL)
    assert [result.outcome for result in results] == ["ok", "ok", "ok", "crash", "ok"]
    assert 9 in results[1].hits.values() and results[4].exit_code == 3


@both_ways
@pytest.mark.parametrize("byte", [b"\0", b"\xff"])
def test_overwriting_shared_memory_harms_no_other_input(start, way, byte):
    ex = start(way)
    ex.run(b"r\x01")
    results = ex.run(b"r\x01", b"r\x09", b"w" + byte + b".", b"w" + byte + b"!", b"r\x20")
    assert [(r.index, r.outcome) for r in results] == \
        [(1, "ok"), (2, "ok"), (3, "crash"), (4, "ok")]
    assert results[1].rejected and len(ex.notes) == 1


def test_history_is_all_that_the_process_ran(start):
    ex = start("harness")
    ex.run(b"r1", b"c", b"p")
    assert ex.run(b"r2", b"P")[-1].history == [b"##SI", b"p", b"r2"]
    assert ex.one(b"c", FRESH).history == []
    assert start("plain").run(b"r1", b"c")[-1].history == []


def test_a_process_is_replaced_before_its_history_is_lost(start):
    ex = start("harness")
    ex.run(b"p")
    for _ in range(256):
        assert ex.call("add", 5000, "78") == 1024
        ex.run()
    assert ex.outcomes(b"P") == ["ok"]


def test_setting_up_is_not_held_to_the_timeout_of_one_input(start):
    ex = start("harness", env={"SLOW_WARM_UP": "1"})
    ex.call("timeout", HANG_MS)
    assert ex.one(b"c").history == [b"##SI"]


def test_a_fatal_warm_up_is_given_up(start):
    ex = start("harness", env={"DIE_IN_WARM_UP": "1"})
    assert ex.outcomes(b"r1", b"c", b"r1") == ["ok", "crash", "ok"]


@pytest.mark.parametrize("way", ["harness", "address"])
def test_the_memory_limit_blames_a_glutton_but_not_a_leaks_heirs(start, way):
    ex = start(way, "-m", 60)
    assert set(ex.outcomes(*[b"l\x02"] * 50)) == {"ok"}
    assert ex.outcomes(b"r1", b"l\x46", b"r1") == ["ok", "crash", "ok"]


def test_a_leaking_process_is_replaced(start):
    ex = start("harness")
    assert set(ex.outcomes(b"p", *[b"l\x20"] * 11, b"P")) == {"ok"}
    assert 200 << 20 < ex.info().peak_rss < 350 << 20


@pytest.mark.parametrize("way, finding", [("address", b"o"), ("memory", b"u"), ("thread", b"c"),
                                          ("undefined", b"c")])
def test_sanitizers_find_the_targets_bugs_and_none_of_ours(start, built, tmp_path, way, finding):
    ex = start(way, env={"ASAN_OPTIONS": "abort_on_error=0"})
    ex.plan("level")
    harmless = [b"r1", b"v\x01\x02", b"t.", b"Cguess", b"as1x1r1m2"]
    for flags in (ALL, TRACE, COMPARES):
        results = ex.run(*harmless, finding, b"r1", flags=flags)
        assert [result.outcome for result in results] == ["ok"] * 5 + ["crash", "ok"]
    assert ex.one(b"D").exit_code == 1
    (tmp_path / "file").write_bytes(b"Cguess")
    run(built[way], tmp_path / "file")


def test_a_forked_child_does_all_its_work_at_exit(start, tmp_path):
    assert start("destructor").outcomes(b"r1") == ["crash"]
    assert start("plain").outcomes(b"q", b"O") == ["crash", "ok"]
    assert (tmp_path / "output").read_text() == "unflushed"


@pytest.mark.parametrize("users, tunables", [
    ([], "glibc.pthread.rseq=0"),
    (["-e", "GLIBC_TUNABLES=glibc.malloc.perturb=1"], "glibc.malloc.perturb=1")])
def test_a_childs_head_start_changes_nothing_that_it_does(start, tmp_path, users, tunables):
    program = build(tmp_path, SOURCES / "locale.c", harness=False)
    assert start(program, "-e", "LC_ALL=C.UTF-8", *users).outcomes(b"a", b"b") == ["ok", "ok"]
    assert (tmp_path / "output").read_bytes() == f"1 \u00e9 {tunables}".encode()


@pytest.mark.parametrize("function", ["destructor)) void f(void) { abort",
                                      "constructor)) void f(void) { atexit(abort); rand"])
def test_so_do_its_uninstrumented_libraries(start, tmp_path, function):
    library = tmp_path / "foreign.so"
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", library,
        input=f"#include <stdlib.h>\n__attribute__(({function}(); }}")
    assert start("plain").outcomes(b"L", b"r1") == ["crash", "ok"]
    assert start("plain", "-e", f"LD_PRELOAD={library}").outcomes(b"r1") == ["crash"]


def test_crashes_dump_no_core(start):
    assert start("plain").one(b"D").exit_code == 1


# Processes.

def fork_server(folder):
    found = processes_in(folder)
    guardian, = (pid for pid, (name, _) in found.items() if name == "sp-guardian")
    return guardian, next(pid for pid, (_, parent) in found.items() if parent == guardian)


@both_ways
@pytest.mark.parametrize("victim, blow", [(1, signal.SIGKILL), (1, signal.SIGSTOP),
                                          (0, signal.SIGKILL)])
def test_a_lost_fork_server_or_guardian_is_replaced(start, tmp_path, way, victim, blow):
    ex = start(way)
    ex.run(b"r1")
    ex.call("timeout", HANG_MS)
    os.kill(fork_server(tmp_path)[victim], blow)
    assert ex.outcomes(b"r1", b"c", b"r1") == ["ok", "crash", "ok"]


def test_an_input_that_kills_the_fork_server_is_a_crash(start):
    assert start("harness").outcomes(b"r1", b"K", b"r1") == ["ok", "crash", "ok"]


@both_ways
def test_nothing_outlives_a_killed_fuzzer(start, tmp_path, way):
    ex = start(way)
    ex.run(b"s", b"s")
    wait_until(lambda: len(processes_in(tmp_path)) >= 5, "the sleepers")
    ex.add(b"H")
    ex.send("run", 0, 0)
    os.killpg(ex.process.pid, signal.SIGKILL)
    wait_until(lambda: not processes_in(tmp_path), "the guardian to end all")


def test_sleepers_do_not_pile_up(start, tmp_path):
    start("harness").run(*[b"s"] * 60)
    wait_until(lambda: len(processes_in(tmp_path)) < 25, "the guardian to thin them out")


def test_a_batch_can_be_abandoned_in_a_hang(start, tmp_path):
    ex = start("harness")
    ex.add(b"r1", b"h", b"c")
    ex.send("run", 0, 0)
    wait_until((tmp_path / "hanging").exists, "the hang")
    ex.process.send_signal(signal.SIGINT)
    assert indices(ex.results()) == [0] and ex.ran == 1
    assert ex.outcomes(b"r1") == ["ok"]


def test_a_fork_that_keeps_failing_is_explained(built, tmp_path):
    library = tmp_path / "no_fork.so"
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", library,
        input="#include <errno.h>\nint _Fork(void) { errno = EAGAIN; return -1; }\n"
              "int fork(void) { return _Fork(); }")
    done = run(built["drive"], "-e", f"LD_PRELOAD={library}", built["plain"],
               input="add 1 78\nrun 0 0\n", status=1)
    assert "The target cannot fork" in done.stdout


def test_a_script_may_start_the_target(start, built, tmp_path):
    script = tmp_path / "script"
    script.write_text(f"#!/bin/sh\n{built['harness']}\n")
    script.chmod(0o755)
    ex = start(script, "-b", "-e", "A=1 GREETING='x y'")
    assert ex.info().native and ex.info().persistent and ex.one(b"E").exit_code == 3


@pytest.mark.parametrize("way", ["harness", "harness @@", "plain", "loop"])
def test_without_a_fork_server_edges_keep_their_numbers(start, way):
    assert start(way, "-a").one(b"r\x09").hits == start(way).one(b"r\x09").hits


@both_ways
def test_without_a_fork_server_maxima_count(start, way):
    ex = start(way, "-a")
    assert ex.one(b"am5m9m3").cells == [[MAX, 8, ord("9"), 0]]
    ex.call("known", MAX)
    assert ex.one(b"am80.m2").cells == [[MAX, 8, ord("2"), 0]]


@pytest.mark.parametrize("settings, target, at_start, phrase", [
    ([], "./missing", "", "not found"),
    ([], "missing", "", "not found in PATH"),
    ([], "/dev/null", "", "not an executable file"),
    ([], "/bin/true", "", "PROGRAM ABORT : No instrumentation detected"),
    (["-b"], "/bin/true", "", "PROGRAM ABORT : No instrumentation detected"),
    ([], "harness", "c", "target binary crashed"),
    ([], "harness", "eA", "target binary terminated"),
    (["-s", 50], "harness", "h", "AFL_FORKSRV_INIT_TMOUT"),
    (["-e", "A='1"], "harness", "", "a quote is not closed"),
])
def test_a_target_that_cannot_start_is_explained(built, tmp_path, settings, target, at_start,
                                                 phrase):
    program = built[target] if target == "harness" else target
    done = run(built["drive"], *settings, program, env={"AT_START": at_start}, cwd=tmp_path,
               status=1)
    assert phrase in done.stdout


def test_an_input_file_that_cannot_be_written_is_named(built, tmp_path):
    path = tmp_path / "gone" / "input"
    done = run(built["drive"], "-f", path, built["plain"], "@@", input="add 1 78\nrun 0 0\n",
               status=1)
    assert f"'{path}': No such file" in done.stdout


# Outside the fuzzer, and under AFL++'s tools.

def write_files(folder, *contents):
    folder.mkdir(exist_ok=True)
    for number, content in enumerate(contents):
        (folder / str(number)).write_bytes(content)
    return [folder / str(number) for number in range(len(contents))]


def test_a_harness_runs_its_files_in_order_in_one_process(built, tmp_path):
    prime, trip, empty, hinted = write_files(tmp_path, b"p", b"P", b"", b"as1x1m1-.0.k.")
    run(built["harness"], prime, trip, status=77)
    done = run(built["harness"], trip, empty, hinted, "-", input="p")
    assert "cleaned up after 4" in done.stdout


@pytest.mark.parametrize("way", ["plain", "loop", "shared"])
def test_programs_run_once_outside_a_fuzzer(built, way):
    run(built[way], input="r1")
    run(built[way], input="eA", status=ord("A"))


def test_the_drivers_variables(start, built, tmp_path):
    log = tmp_path / "log"
    overflow, = write_files(tmp_path, b"o")
    done = run(built["address"], overflow, status=1,
               env={"AFL_DRIVER_STDERR_DUPLICATE_FILENAME": log, "AFL_DRIVER_CLOSE_FD_MASK": "3"})
    assert done.stdout == "" and "initialised" not in log.read_text()
    assert "heap-buffer-overflow" in log.read_text()

    log.unlink()
    ex = start("harness 2", env={"AFL_DRIVER_STDERR_DUPLICATE_FILENAME": log,
                                 "AFL_DRIVER_DONT_DEFER": "1"})
    assert ex.outcomes(b"r1", b"p", b"P", b"p", b"p") == ["ok"] * 5
    assert log.read_text().count("initialised") == 3
    assert start("harness 2", env={"AFL_FUZZER_LOOPCOUNT": "3"}).outcomes(b"r1", b"p", b"P")[2] == \
        "crash"


PEER = "/usr/bin/afl-"
PEER_SETTINGS = {"AFL_SKIP_CPUFREQ": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
                 "AFL_NO_UI": "1", "AFL_ALLOW_TMP": "1", "AFL_PATH": "/usr/bin"}


def peer(tool, *arguments, **keywords):
    return run(PEER + tool, "-t", 60000, *arguments, env=PEER_SETTINGS, **keywords)


@pytest.mark.parametrize("way", ["harness", "plain", "loop", "shared"])
def test_afl_showmap_sees_edges_and_annotations(built, tmp_path, way):
    inputs = [b"as1", b"as2", b"ai1i1i1", b"ax1r\x09", b"ax2r\x09", b"as1"]
    write_files(tmp_path / "in", *inputs)
    peer("showmap", "-r", "-i", "in", "-o", "maps", "--", built[way], cwd=tmp_path)
    maps = [set((tmp_path / "maps" / str(n)).read_text().split()) for n in range(len(inputs))]
    assert len(maps[0] - maps[1]) >= 1 and len(maps[0] ^ maps[5]) <= 2
    assert any(hit.endswith(":3") and int(hit[:6]) >= 16384 for hit in maps[2])
    assert len(maps[3] - maps[4]) > 2
    peer("showmap", "-r", "-o", "single", "--", built[way], input="ax1r\x09", cwd=tmp_path)
    assert len(set((tmp_path / "single").read_text().split()) ^ maps[3]) <= 2


def test_afl_cmin_and_afl_tmin_run_our_targets(built, tmp_path):
    write_files(tmp_path / "in", b"as1", b"as2", b"as1", b"r\x09", b"r\x0a")
    peer("cmin", "-i", "in", "-o", "out", "--", built["harness"], cwd=tmp_path)
    assert len(list((tmp_path / "out").iterdir())) == 3
    crash, = write_files(tmp_path, b"cxxxxxxxx")
    peer("tmin", "-i", crash, "-o", "least", "--", built["plain"], "@@", cwd=tmp_path)
    assert (tmp_path / "least").read_bytes() == b"c"


@pytest.mark.parametrize("harness", [True, False])
def test_afl_fuzz_runs_our_targets(tmp_path, harness):
    program = build(tmp_path, SOURCES / "shallow.c", harness=harness, *["-DPLAIN"][harness:])
    write_files(tmp_path / "in", b"aa")
    peer("fuzz", "-i", "in", "-o", "out", "-s", 1, "-E", 2000, "--", program, cwd=tmp_path)
    assert saved(tmp_path / "out/default", "crashes")
    assert stats(tmp_path / "out/default")["stability"] == "100.00%"
