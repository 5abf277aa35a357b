"""The output folder: what AFL's tools read in it, and that nothing in it is ever lost."""
import random
import re
import shlex
import signal
import time

import pytest

from front_support import CRASHES, Running, contents, counter, gate, processes_naming
from support import FUZZ, fuzz, make_seeds, run, saved, stats, wait_until

__all__ = ["gate"]

HOSTILE = "a\"b'$(touch pwned)`touch pwned`,\\\n<script>: c"


def resume(folder, gate, **keywords):
    return run(FUZZ, "-i-", "-o", folder / "out", "-E", 2000, gate, **keywords)


def test_afl_whatsup_and_afl_plot_read_it_and_text_stays_text(tmp_path, gate):
    seeds, out = tmp_path / HOSTILE, tmp_path / "out"
    seeds.mkdir()
    (seeds / HOSTILE).write_bytes(b"a")
    command = [FUZZ, "-i", seeds, "-o", out, "-T", HOSTILE, "-s", 1, "-E", 50000, gate]
    run(*command, env=CRASHES)
    instance = out / "default"
    values = stats(instance)
    assert values["paths_total"] == values["corpus_count"] == str(len(saved(instance, "queue")))
    assert list(values)[:2] == ["start_time", "last_update"]
    assert all(re.fullmatch(r"[\w:,.+]+", path.name) for path in saved(instance, "queue"))

    summary = run("/usr/bin/afl-whatsup", "-d", out, cwd=tmp_path, env={"TERM": "dumb"}).stdout
    assert f"Crashes saved : {len(saved(instance, 'crashes'))}" in summary
    assert f"/{values['corpus_count']} " in summary
    assert not re.search("error|not found|zero", summary, re.I)
    run("/usr/bin/afl-plot", instance, tmp_path / "plots", cwd=tmp_path)
    assert (tmp_path / "plots" / "edges.png").stat().st_size > 0
    assert "<script>" not in (tmp_path / "plots" / "index.html").read_text()

    line = (instance / "fuzzer_setup").read_text().splitlines()[-1]
    words = run("bash", "-c", f"printf '%s\\0' {line}", cwd=tmp_path).stdout.split("\0")[:-1]
    assert words == [str(word) for word in command]
    assert list(tmp_path.rglob("pwned")) == []


def test_starting_anew_sets_the_findings_aside(tmp_path, gate):
    instance = fuzz(tmp_path, gate, executions=50000, env=CRASHES).instance
    before = contents(instance), contents(instance, "crashes")
    fuzz(tmp_path, tmp_path / "mistyped", executions=100, status=1)
    assert not (instance / "earlier").exists()
    printed = fuzz(tmp_path, gate, executions=100).stdout
    (earlier,) = (instance / "earlier").iterdir()
    assert str(earlier) in printed
    assert before[1] and (contents(earlier), contents(earlier, "crashes")) == before
    assert contents(instance, "crashes") == []


def test_a_long_run_is_not_set_aside_unasked(tmp_path, gate):
    instance = fuzz(tmp_path, gate, executions=100).instance
    (instance / "fuzzer_stats").write_text("start_time : 1000\nlast_update : 5000\n")
    assert "-i -" in fuzz(tmp_path, gate, executions=100, status=1).stdout
    assert not (instance / "earlier").exists()


def test_seeds_from_the_runs_own_queue_continue_it(tmp_path, gate):
    instance = fuzz(tmp_path, gate, executions=5000).instance
    before = saved(instance, "queue")
    run(FUZZ, "-i", instance / "queue", "-o", tmp_path / "out", "-E", 100, gate)
    assert saved(instance, "queue")[:len(before)] == before


def test_resuming_continues_totals_and_numbers(tmp_path, gate):
    instance = fuzz(tmp_path, gate, executions=50000, env=CRASHES).instance
    executions, crashes = counter(instance, "execs_done"), saved(instance, "crashes")
    rows = (instance / "plot_data").read_text()
    with (instance / "plot_data").open("a") as plot:
        plot.write("12, 3")
    resume(tmp_path, gate, env=CRASHES)
    assert counter(instance, "execs_done") > executions
    assert saved(instance, "crashes")[:len(crashes)] == crashes
    assert counter(instance, "saved_crashes") == len(saved(instance, "crashes"))
    plot = (instance / "plot_data").read_text()
    assert plot.startswith(rows) and {line.count(",") for line in plot.splitlines()} == {12}


def test_damage_gives_notes(tmp_path, gate):
    instance = fuzz(tmp_path, gate, executions=20000).instance
    for path in saved(instance, "queue")[1::2]:
        path.unlink()
    count = len(saved(instance, "queue"))
    for name in ("fuzzer_stats", "plot_data", "sp_index", "sp_folder"):
        (instance / name).write_bytes(random.Random(1).randbytes(300))
    printed = resume(tmp_path, gate).stdout
    assert "damaged" in printed and "renumbered" in printed
    ids = [int(path.name[3:9]) for path in saved(instance, "queue")]
    assert ids == list(range(len(ids))) and len(ids) >= count


def test_a_later_format_is_left_alone(tmp_path, gate):
    instance = fuzz(tmp_path, gate, executions=100).instance
    (instance / "sp_folder").write_text("afl-sp-folder 2\n")
    assert "format 2" in resume(tmp_path, gate, status=1).stdout
    assert (instance / "sp_folder").read_text() == "afl-sp-folder 2\n"


def test_one_folder_has_one_instance(tmp_path, gate):
    with Running(tmp_path / "log", "-i", make_seeds(tmp_path), "-o", tmp_path / "out",
                 gate) as first:
        first.wait_ready()
        first.send_signal(signal.SIGSTOP)
        assert "in use" in resume(tmp_path, gate, status=1).stdout
    resume(tmp_path, gate)


def test_an_instance_yields_to_its_successor_on_another_machine(tmp_path, gate):
    with Running(tmp_path / "log", "-i", make_seeds(tmp_path), "-o", tmp_path / "out", gate,
                 env={"AFL_FUZZER_STATS_UPDATE_INTERVAL": "0.1"}) as first:
        first.wait_ready()
        (tmp_path / "out" / "default" / "sp_folder").write_text("afl-sp-folder 1 00ff\n")
        first.wait_for(lambda: "taken over" in first.printed(), "the takeover")
        assert first.wait() == 1


def test_a_full_disk_stops_the_run_and_it_resumes(tmp_path, gate):
    """A private tmpfs is filled for real, where the kernel lets us mount one."""
    disk = tmp_path / "disk"
    disk.mkdir()
    private = ["unshare", "--map-root-user", "--mount"]
    if run(*private, "mount", "-t", "tmpfs", "none", disk, status=None).returncode:
        pytest.skip("no user namespaces")
    start = shlex.join(map(str, [FUZZ, "-o", disk, "-s", 1, "-E", 50000]))
    printed = run(*private, "sh", "-ec", f"""
        mount -t tmpfs -o size=80k none {disk}
        {start} -i {make_seeds(tmp_path)} {gate} || echo "exit $?"
        find {disk} -name 'id:*' -empty -printf 'half written %p'
        mount -o remount,size=50m {disk}
        {start} -i - {gate}""").stdout
    assert re.search(f"Cannot write '{disk}/.*No space left on device", printed)
    assert "exit 1" in printed and "half written" not in printed


def test_fifty_kills_lose_nothing(tmp_path, gate):
    moments, instance = random.Random(1), tmp_path / "out" / "default"
    env = {"AFL_AUTORESUME": "1", "AFL_NO_TRIM": "1"}
    seeds, kept, executions = make_seeds(tmp_path), {}, 0
    for life in range(50):
        crashes = CRASHES if life >= 30 else {}
        with Running(tmp_path / "log", "-i", seeds, "-o", tmp_path / "out", gate,
                     env={**env, **crashes}) as fuzzer:
            # Half are killed while they resume, and half while they fuzz.
            if life % 2:
                fuzzer.wait_ready()
            if life in (21, 41):
                fuzzer.wait_for(lambda: len(saved(instance, "queue")) > 10
                                and (saved(instance, "crashes") or not crashes), "some finds")
            time.sleep(moments.choice([0.005, 0.02, 0.1]) * moments.random())
            assert fuzzer.poll() is None, fuzzer.printed()
        assert "damaged" not in fuzzer.printed()
        now = {path: path.read_bytes()
               for shelf in ("queue", "crashes") for path in saved(instance, shelf)}
        assert kept.items() <= now.items() and all(now.values())
        kept = now
        if (instance / "fuzzer_stats").exists():
            assert counter(instance, "execs_done") >= executions
            executions = counter(instance, "execs_done")
    wait_until(lambda: not processes_naming(tmp_path), "the last process to go")
    resume(tmp_path, gate)
    names = [path.name for path in saved(instance, "queue")]
    assert [int(name[3:9]) for name in names] == list(range(len(names)))
    assert [line[17:] for line in (instance / "sp_index").read_text().splitlines()[1:]] == names
    assert list(instance.rglob(".partial*")) == []
