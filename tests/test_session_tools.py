"""Seeds, triage and the tools under --net, on the simulated network."""
import gzip
import json
import re
import xml.etree.ElementTree as tree

import pytest

from ci_support import groups
from front_support import contents
from net_support import ALONE, fuzz_server
from session_support import (PORT, Peer, echo, ordinary_use, pcap, replay, replayable, session)
from support import CC, FUZZ, ROOT, TARGETS, make_seeds, run

NET = ("--net", f"tcp:{PORT}")
LEAST_THEFT = session(b"0LOGIN ", b"1USE " + echo(b" token=", b"0"))


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The command of the instrumented server."""
    program = tmp_path_factory.mktemp("desk") / "ticket_desk"
    run(CC, "-g", "-O1", "-w", "-DONE_BUG", TARGETS / "ticket_desk.c", "-o", program)
    return program, "tcp", PORT


@pytest.fixture(scope="module")
def theft(desk, tmp_path_factory):
    """A long crash, with the token that the server always chooses on the simulated network."""
    start = (b"2noise", b"0LOGIN somebody\r\n", b"pignored", b"2NAP", b"c")
    said = replay(tmp_path_factory.mktemp("token"), session(*start), *NET, *desk, wrapper=ALONE)
    token = re.search(r"token=(\d+)", said)[1].encode()
    return session(*start, b"1USE " + token + b"\r\n", b"1after")


def tool(folder, name, *arguments, **keywords):
    return run(*ALONE, ROOT / name, *arguments, cwd=folder, **keywords).stdout


def test_every_kind_of_seed_is_used_and_bad_ones_are_named(tmp_path, desk):
    noise = [Peer(40009, 80).says(bytes(1000))[0]] * 20
    seeds = (pcap(noise + ordinary_use()), replayable(b"NAP", b"PASV"), b"LOGIN a\nNAP\n", b"x",
             gzip.compress(b"x"), pcap(noise), session(b"1x"))
    done = fuzz_server(tmp_path, *desk, executions=2000, seeds=seeds, flags=(*NET, "-G", 1000),
                       env={"AFL_DISABLE_TRIM": "1"})
    queue = contents(done.instance)
    assert {session(b"0NAP", b"0PASV"), b"LOGIN a\nNAP\n", session(b"0LOGIN a\n", b"0NAP\n"),
            session(b"0LOGIN a\r\n", b"0NAP\r\n"), b"x", session(b"1x")} <= set(queue)
    for use in (b"USE 73519024", b"USE " + echo(b" token=")):
        assert any(use in entry for entry in queue)
    assert re.search(r"Skipping '.*seed4', which is compressed", done.stdout)
    assert "seed5', which has no traffic of tcp:7000, only of tcp:80" in done.stdout


def test_a_later_job_reads_only_new_captures(tmp_path, desk):
    def job(*seeds):
        done = fuzz_server(tmp_path, *desk, executions=300, seeds=seeds, flags=(*NET, "--ci"))
        return sorted(path.name.split("orig:")[1] for path in done.instance.glob("queue/*orig:*"))
    old, new = pcap(Peer(40001).says(b"a") + Peer(40002).says(b"b")), pcap(Peer(1).says(b"NAP"))
    assert job(old) == ["seed0"] * 3
    assert job(old, new) == ["seed0"] * 3 + ["seed1"]


def test_tmin_keeps_marks_and_echoes_the_token(tmp_path, desk, theft):
    (tmp_path / "crash").write_bytes(theft)
    tool(tmp_path, "afl-tmin", *NET, "-i", "crash", "-o", "small", *desk)
    assert (tmp_path / "small").read_bytes() == LEAST_THEFT


def test_a_minimised_session_is_never_taken_for_a_file_of_aflnets(tmp_path, desk):
    (tmp_path / "framed").write_bytes(replayable(b"NAP"))
    assert "is read as a replayable" in tool(tmp_path, "afl-tmin", *NET, "-i", "framed", "-o", "a",
                                             *desk)
    tool(tmp_path, "afl-tmin", *NET, "--raw", "-i", "framed", "-o", "b", *desk)
    assert (tmp_path / "b").read_bytes().startswith(session(b"0"))


def test_a_session_with_too_many_events_gets_a_note(tmp_path, desk):
    said = replay(tmp_path, session(*[b"0x"] * 1030), *NET, *desk, wrapper=ALONE)
    assert "has 1030 events, of which only the first 1024" in said


def test_showmap_and_cmin_import_their_files(tmp_path, desk):
    seeds = make_seeds(tmp_path, pcap(Peer(40001).says(b"NAP")), session(b"0NAP"),
                       replayable(b"NAP"), b"LOGIN a", gzip.compress(b"x"))
    said = tool(tmp_path, "afl-showmap", *NET, "-i", seeds, "-o", "maps", *desk)
    maps = [(tmp_path / f"maps/seed{number}").read_text() for number in range(5)]
    assert maps[0] == maps[1] == maps[2] != maps[3] and not maps[4] and "gunzip" in said
    with open(seeds / "seed0") as capture:
        tool(tmp_path, "afl-showmap", *NET, "-o", "one", *desk, stdin=capture)
    assert (tmp_path / "one").read_text() == maps[0]
    tool(tmp_path, "afl-cmin", *NET, "-i", seeds, "-o", "few", *desk)
    assert sorted(path.name for path in tmp_path.glob("few/*")) == ["seed1", "seed3"]


def test_a_crash_is_triaged_as_a_conversation_and_is_real(tmp_path, desk, theft):
    done = run(*ALONE, FUZZ, "--ci", *NET, "-i", make_seeds(tmp_path, theft), "-o", "out", "-E", 1,
               *desk, cwd=tmp_path, status=2)
    instance = tmp_path / "out/default"
    [group] = groups(instance)
    small = instance / group["input"]
    assert small.read_bytes() == LEAST_THEFT
    sarif = json.loads(next(tmp_path.rglob("*.sarif")).read_text())
    told = [done.stdout, (small.parent / "conversation.txt").read_text(),
            tree.parse(next(tmp_path.rglob("junit.xml"))).find(".//failure").text,
            sarif["runs"][0]["results"][0]["message"]["text"],
            tool(tmp_path, "afl-sp-report", "out"),
            tool(tmp_path, "afl-sp-report", "--html", "out").replace("&#60;", "<"),
            run(*ALONE, "sh", "-c", group["command"], cwd=tmp_path, status=2).stdout,
            tool(tmp_path, "afl-sp-replay", "-i", small, *desk, status=2)]
    for text in told:
        assert re.search(r"server 0 +< OK token=\d+", text)
    assert "afl-sp-replay --net 'tcp:7000' -i FILE" in (instance / "crashes/README.txt").read_text()
    said = tool(tmp_path, "afl-sp-replay", "--real", "-i", small, *desk, status=2)
    assert "redeem" in said and "over a real socket" in said


def test_a_clients_seed_is_its_servers_half(tmp_path, desk):
    peer = Peer(40001)
    capture = pcap(peer.opens() + peer.hears(b"NAP") + peer.says(b"OK"))
    said = replay(tmp_path, capture, *NET, desk[0], "client", PORT, wrapper=ALONE)
    assert re.search(r"client 0 +connects\nserver 0 +> NAP\nclient 0 +< AWAKE", said)
