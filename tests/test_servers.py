"""afl-fuzz on servers, from end to end: what it finds, and what it says when it cannot begin."""
import shlex

import pytest

from net_support import ALONE, Servers, fuzz_server, session
from session_support import replay
from support import (CC, FUZZ, TARGETS, TESTCASES, build, make_seeds, run, saved,
                     stats)

VAULT = TESTCASES / "servers" / "vault"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    return Servers(tmp_path_factory.mktemp("servers"))


def refused(folder, *arguments):
    make_seeds(folder, b"count")
    return run(*ALONE, FUZZ, "-i", "seeds", "-o", "out", *arguments, cwd=folder, status=1).stdout


def follow_advice(folder, said):
    """Runs the command that the message gives, for a moment."""
    [command] = [shlex.split(line) for line in said.splitlines() if line.startswith(f"    {FUZZ} ")]
    run(*ALONE, command[0], "-E", 500, *command[1:], cwd=folder)
    assert int(stats(folder / "out/default")["corpus_count"]) > 1
    return command


@pytest.mark.parametrize("style,place,endpoint", [
    ("poll", "tcp4", "tcp:7000"), ("threads", "tcp6", "tcp:7000"),
    ("datagrams", "udp4", "udp:7000"), ("daemonised", "tcp4", "tcp:7000"),
    ("forking", "unix-stream", "unix:door")])
def test_a_server_without_net_gets_its_command(servers, tmp_path, style, place, endpoint):
    said = refused(tmp_path, "--", servers.build("styles"), style, place)
    assert "The target is a server" in said and "Raise -t" not in said
    assert ("daemonises" in said) == (style == "daemonised")
    assert follow_advice(tmp_path, said)[1:3] == ["--net", endpoint]


@pytest.mark.parametrize("style,wrong", [("epoll", "tcp:7001"), ("epoll", "udp:7000"),
                                         ("daemonised", "tcp:80"), ("client", "tcp:7001")])
def test_a_wrong_port_gets_the_right_one(servers, tmp_path, style, wrong):
    said = refused(tmp_path, "--net", wrong, "--", servers.build("styles"), style)
    assert f"never used {wrong}" in said
    assert follow_advice(tmp_path, said).count("--net") == 1


def test_aflnets_command_is_translated(servers, tmp_path):
    said = refused(tmp_path, "-d", "-N", "tcp://127.0.0.1/7000", "-P", "FTP", "-D", 10000, "-q", 3,
                   "-s", 3, "-E", "-K", "-R", "-m", "none", servers.build("styles"), "poll")
    assert follow_advice(tmp_path, said)[1:] == [
        "--net", "tcp:7000", "-i", "seeds", "-o", "out", "-m", "none", "--",
        str(servers.build("styles")), "poll"]


def test_what_cannot_be_fuzzed_at_a_socket_is_told_why(servers, tmp_path):
    net, source = ("--net", "tcp:7000", "--"), TARGETS / "net" / "styles.c"
    run("cc", source, "-pthread", "-o", tmp_path / "plain")
    assert "CC=afl-sp-cc" in refused(tmp_path, *net, "./plain", "poll")
    assert "@@" in refused(tmp_path, *net, servers.build("styles"), "poll", "@@")
    said = refused(tmp_path, *net, servers.build("styles"), "no such style")
    assert "exited with 4" in said and "its configuration" in said
    (tmp_path / "harness.c").write_text("int LLVMFuzzerTestOneInput(char *d, long n) {return 0;}")
    assert "Leave out --net" in refused(tmp_path, *net, build(tmp_path, tmp_path / "harness.c"))


@pytest.mark.parametrize("style", ["poll", "pool", "forking"])
def test_a_hang_says_where_the_server_waited(servers, tmp_path, style):
    done = fuzz_server(tmp_path, servers.build("styles"), style, executions=1, status=None,
                       seeds=[session("0count"), session("0count", "0stuck")],
                       flags=("--ci", "--net", "tcp:7000", "-t", 200))
    assert "timeout in take_lock_twice (talk.h:" in done.stdout


def test_a_server_that_runs_programs_is_told_that_those_are_not_fuzzed(servers, tmp_path):
    done = fuzz_server(tmp_path, servers.build("styles"), "poll", executions=1, seeds=[b"program"])
    assert "tried to run a program" in done.stdout


def test_a_server_that_lets_nobody_in_does_not_pass(servers, tmp_path):
    done = fuzz_server(tmp_path, servers.build("styles"), "refusing", executions=500, status=1,
                       flags=("--ci", "--net", "tcp:7000"))
    assert "read nothing of any seed" in done.stdout and "never read a message" in done.stdout


def test_jobs_share_no_port(servers, tmp_path):
    done = fuzz_server(tmp_path, servers.build("styles"), "epoll", executions=300,
                       flags=("--net", "tcp:7000", "-j", 2, "-t", 100))
    instances = list(done.instance.parent.glob("*/fuzzer_stats"))
    assert len(instances) == 2 and all(len(saved(x.parent, "queue")) > 1 for x in instances)


def test_a_bug_behind_a_login_a_token_and_two_connections_falls_from_a_capture(tmp_path):
    run(CC, "-g", "-O1", VAULT / "vault.c", "-o", tmp_path / "vault")
    run("cc", "-g", VAULT / "vault.c", "-o", tmp_path / "ordinary")
    done = fuzz_server(tmp_path, "./vault", 7000, executions=3000000,
                       seeds=[(VAULT / "seeds/ordinary.pcap").read_bytes()],
                       env={"AFL_BENCH_UNTIL_CRASH": "1"})
    [crash] = saved(done.instance, "crashes")
    assert "orig:" not in crash.name and stats(done.instance)["stability"] == "100.00%"
    run(*ALONE, FUZZ.with_name("afl-tmin"), "--net", "tcp:7000", "-i", crash, "-o", "small", "--",
        "./vault", 7000, cwd=tmp_path)
    said = replay(tmp_path, (tmp_path / "small").read_bytes(), "--net", "tcp:7000", "./ordinary",
                  7000, status=2, wrapper=ALONE)
    assert "serve_guest" in said and "over a real socket" in said
