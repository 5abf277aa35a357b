"""afl-sp-replay with an ordinary build of a server. Every test has a network of its own, with
nothing but loopback, besides the one that the tool makes."""
import re
import shlex
import sys

import pytest

from front_support import processes_naming
from net_support import ORDINARY
from session_support import PORT, echo, ordinary_use, pcap, replay, replayable, session
from support import TARGETS, run

NET = ("--net", f"tcp:{PORT}")
THEFT = session(b"0LOGIN ann\r\n", b"1USE " + echo(b"token=") + b"\r\n")
ALONE = ("unshare", "--user", "--map-root-user", "--net")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    if run(*ALONE, "true", status=None).returncode:
        pytest.skip("this machine allows no network namespace")
    program = tmp_path_factory.mktemp("plain") / "ticket_desk"
    run("gcc", "-g", "-O1", "-w", TARGETS / "ticket_desk.c", "-o", program)
    return program


def play(folder, content, *arguments, status):
    return replay(folder, content, *arguments, status=status, wrapper=ALONE)


@pytest.mark.parametrize("mode, place, net", [
    ("tcp", PORT, "tcp"), ("tcp6", PORT, "tcp"), ("daemon", PORT, "tcp"), ("udp", PORT, "udp"),
    ("unix", "desk", "unix")])
def test_a_crash_that_needs_a_random_token_is_real(tmp_path, desk, mode, place, net):
    said = play(tmp_path, THEFT, "--net", f"{net}:{place}", desk, mode, place, status=2)
    token = re.search(r"server 0 +< OK token=(\d+)", said)[1]
    assert re.search(rf'client 1 +> USE {token}\\r\\n\n +\(echoes the word after "token="', said)
    assert re.search(r"#0 .*redeem .*ticket_desk.c:\d+", said)
    assert not processes_naming(desk)


def test_a_capture_is_played_with_the_new_token(tmp_path, desk):
    said = play(tmp_path, pcap(ordinary_use()), *NET, desk, "tcp", PORT, status=0)
    assert re.findall(r"server (\d) +< ([A-Z]+)", said) == [
        ("0", "HELLO"), ("0", "OK"), ("1", "HELLO"), ("0", "OK"), ("1", "NO")]
    assert "73519024" not in said and "No crash" in said


def test_the_crash_of_a_child_is_seen_and_the_rest_is_not_sent(tmp_path, desk):
    said = play(tmp_path, replayable(b"DIE\r\n", b"later"), *NET, desk, "fork", PORT, status=2)
    assert "ABRT" in said and re.search(r"\(the rest was not sent\)\nclient 0 +> later", said)
    assert not processes_naming(desk)


def test_a_slow_reply_a_hang_up_and_a_side_port(tmp_path, desk):
    content = session(b"0NAP", b"0QUIT", b"0DIE", b"a", b"0PASV", b"s?", b"t")
    said = play(tmp_path, content, *NET, desk, "tcp", PORT, status=0)
    assert [" ".join(line.split()) for line in said.splitlines()[:13]] == [
        "client 0 connects", r"server 0 < HELLO\r\n", "client 0 > NAP", r"server 0 < AWAKE\r\n",
        "client 0 > QUIT", "server 0 closes", "client 0 connects", r"server 0 < HELLO\r\n",
        "client 0 > PASV", r"server 0 < OK\r\n", "client side connects", r"server side < HELLO\r\n",
        "client side > ?"]
    assert "\033" not in said and "A pause of 1000 s was cut" in said


def test_a_connection_that_the_server_makes_is_answered(tmp_path, desk):
    said = play(tmp_path, session(b"0DIAL", b"sNAP", b"sDIE"), *NET, desk, "tcp", PORT, status=2)
    assert re.search(r"server side +< AWAKE", said) and "ABRT" in said


def test_an_ordinary_user_gets_the_stack_too(tmp_path, desk):
    said = replay(tmp_path, session(b"0DIAL", b"sDIE"), *NET, desk, "tcp", PORT, status=2,
                  wrapper=ORDINARY)
    assert re.search(r"#\d+ .*obey ", said)


def test_a_side_connection_that_cannot_be_played_is_named(tmp_path, desk):
    said = play(tmp_path, session(b"sDIE"), *NET, desk, "tcp", PORT, status=0)
    assert "side connection were left out" in said


def test_a_fault_is_a_crash_though_its_handler_never_ends(tmp_path, desk):
    assert "Segmentation fault" in play(tmp_path, b"HIDE", *NET, desk, "tcp", PORT, status=2)


def test_a_hang_has_a_stack(tmp_path, desk):
    said = play(tmp_path, b"SPIN", *NET, "-t", 300, desk, "tcp", PORT, status=2)
    assert re.search(r"#0 .*spin ", said) and "timed out" in said


def test_a_client_is_played_to(tmp_path, desk):
    said = play(tmp_path, session(b"0LOGIN x", b"0DIE"), *NET, "--client", desk, "client", PORT,
                status=2)
    assert re.search(r"client 0 +connects\nserver 0 +> LOGIN x\nclient 0 +< OK token", said)
    said = play(tmp_path, b"DIE", *NET, desk, "client", PORT, status=1)
    assert "no socket: Connection refused" in said and "--client" in said


def test_what_the_server_writes_is_lost_unless_asked_for(tmp_path, desk):
    arguments = ("--net", "unix:desk", desk, "unix", "desk")
    for real in ("", "1"):
        said = replay(tmp_path, b"NAP", *arguments,
                      wrapper=("env", f"AFL_SP_REAL_FILES={real}", f"TMPDIR={tmp_path}", *ALONE))
        if "no private view" in said:
            pytest.skip("this machine allows no private view of the files")
        assert {path.name for path in tmp_path.iterdir()} == {"input", "desk" if real else "input"}


def test_a_wrong_port_is_told(tmp_path, desk):
    said = play(tmp_path, b"DIE", "--net", "tcp:9", desk, "daemon", PORT, status=1)
    assert f"listens at tcp:{PORT}, but not at tcp:9" in said and not processes_naming(desk)


# Holds the port while the tool runs, and fails if anybody connects to it.
SQUATTER = f"""
import fcntl, select, socket, struct, subprocess, sys
held = socket.socket()
fcntl.ioctl(held, 0x8914, struct.pack("16sH22x", b"lo", 1))
held.bind(("127.0.0.1", {PORT}))
held.listen()
status = subprocess.call(sys.argv[1:])
sys.exit(99 if select.select([held], [], [], 0)[0] else status)
"""
NO_NAMESPACES = ("strace", "-f", "-o", "calls", "-e", "trace=unshare",
                 "-e", "inject=unshare:error=EPERM")


def test_another_programs_port_is_never_used(tmp_path, desk):
    busy = (*ALONE, sys.executable, "-c", SQUATTER)
    replay(tmp_path, THEFT, *NET, desk, "tcp", PORT, status=2, wrapper=busy)
    said = replay(tmp_path, THEFT, *NET, desk, "tcp", PORT, status=1, wrapper=busy + NO_NAMESPACES)
    assert f"Another program listens at tcp:{PORT}" in said


def test_it_plays_without_a_private_network_or_ptrace_and_says_so(tmp_path, desk):
    with_loopback = (*ALONE, sys.executable, "-c", SQUATTER.replace(str(PORT), "7001"))
    said = replay(tmp_path, THEFT, *NET, "sh", "-c", shlex.join([str(desk), "tcp", str(PORT)]),
                  status=2, wrapper=with_loopback + NO_NAMESPACES)
    assert "no private network" in said and "redeem" in said
