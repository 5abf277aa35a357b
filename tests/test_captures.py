"""What a capture or another file becomes under --net, as afl-sp-replay -o writes it out."""
import gzip
import shutil

import pytest

from session_support import (ACK, ECHO, LINKS, MARK, PORT, RST, SYN, Peer, echo, ordinary_use, pcap,
                             pcapng, replay, replayable, session)

USE = session(b"0LOGIN ann\r\n", b"1", b"0USE " + echo(b" token=") + b"\r\n", b"1USE 1\r\n", b"b",
              b"a")


@pytest.fixture
def read(tmp_path):
    def sessions(content, *flags, net=f"tcp:{PORT}", status=0):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        sessions.said = replay(tmp_path, content, "--net", net, "-o", "out", *flags, status=status)
        return [path.read_bytes() for path in sorted(tmp_path.glob("out/*"))]
    return sessions


@pytest.mark.parametrize("link", LINKS)
def test_every_link_gives_the_same_session(read, link):
    assert read(pcap(ordinary_use(), link, 4)) == read(pcap(ordinary_use(), link, 6)) == [USE]


def test_every_container_gives_the_same_session(read):
    assert read(pcapng(ordinary_use())) == read(pcap(ordinary_use(), order=">")) == [USE]


def test_a_stream_is_put_together(read):
    peer = Peer(40001, first=2**32 - 4)
    opening, first, second = peer.opens(), peer.says(b"one ", ACK), peer.says(b"write")
    third = peer.says(b"next")
    peer.next[0] -= 4
    overlap = peer.says(b"next and more")
    wanted = [session(b"0one write", b"0next", b"0 and more")]
    muddle = opening + opening + second + first + first + third + second + overlap
    assert read(pcap(muddle)) == wanted
    assert read(pcap(second + first + third + overlap)) == wanted
    assert read(pcap(opening + first + overlap)) and "lacks bytes of its streams in 1 " in read.said


def test_a_port_that_is_used_again_is_a_new_connection(read):
    old, new, refused = Peer(40001), Peer(40001, first=77), Peer(40002)
    packets = (old.opens() + old.says(b"a") + old.tcp(0, b"", RST) + refused.tcp(0, b"", SYN)
               + refused.tcp(1, b"", RST) + new.opens() + new.says(b"b"))
    assert read(pcap(packets)) == [session(b"0a", b"a", b"0b")]


def test_a_fifth_client_gets_a_session_of_its_own(read):
    peers = [Peer(40000 + number) for number in range(5)]
    packets = [packet for text in (b"x", b"y") for peer in peers for packet in peer.says(text)]
    assert read(pcap(packets)) == [
        session(b"0x", b"1x", b"2x", b"3x", b"0y", b"1y", b"2y", b"3y"), session(b"0x", b"0y")]


def test_a_long_capture_is_split_and_loses_nothing(read):
    peer = Peer(40001)
    sessions = read(pcap([peer.says(b"%d" % number)[0] for number in range(3000)]))
    assert len(sessions) == 3
    assert b"".join(sessions) == session(*(b"0%d" % number for number in range(3000)))


def test_datagrams_may_be_answered_from_another_port(read):
    a, b, other = Peer(40001), Peer(40002), Peer(40003, 53)
    moved = Peer(40001, 50000)
    packets = (a.udp(b"\1get") + other.udp(b"noise") + moved.udp(b"\2\0\x9c\x41\xe7\x10", 1)
               + b.udp(MARK) + moved.udp(b"\3\x9c\x41\xe7\x10"))
    assert read(pcap(packets), net=f"udp:{PORT}") == [session(
        b"0\1get", b"1" + MARK[:1] + ECHO + b"=" + MARK[1:], b"0\3" + ECHO + b"*\2\4\0")]


def test_a_client_is_given_what_the_server_said(read):
    assert read(pcap(ordinary_use()), "--client") == [session(
        b"0HELLO\r\n", b"0OK token=73519024\r\n", b"1HELLO\r\n", b"0OK\r\n", b"1NO\r\n", b"b",
        b"a")]


def test_the_only_port_serves_for_a_unix_socket(read):
    assert read(pcap(ordinary_use()), net="unix:desk") == [USE]


def test_the_start_of_a_truncated_capture_is_used(read):
    assert read(pcap(ordinary_use()[:6])[:-9]) == [session(b"0LOGIN ann\r\n")]
    assert "cannot be read beyond its first 5 packets" in read.said
    assert read(pcap(ordinary_use(), keep=60)) and "tcpdump -s 0" in read.said


@pytest.mark.parametrize("content, words", [
    (pcap(Peer(40001, 80).says(b"a") + Peer(40002, 53).udp(b"b") * 2),
     "no traffic of tcp:7000, only of udp:53 (2 packets), tcp:80 (1 packet)"),
    (pcap(Peer(40001).hears(b"a")), "no data from its clients"),
    (pcap([]), "has 0 packets"),
    (pcap([])[:10], "is a damaged capture"),
    (pcapng(ordinary_use()).replace(b"\n", b"\r\n"), "as a binary file"),
    (pcap([])[:20] + b"\x69\0\0\0", "link type 105"),
    (gzip.compress(pcap(ordinary_use())), "gunzip"),
], ids=["port", "silent", "empty", "damaged", "mangled", "link", "compressed"])
def test_a_file_of_no_use_gets_its_cause(read, content, words):
    assert read(content, status=1) == [] and words in read.said


def test_aflnets_files_are_known_by_their_lengths(read):
    content = replayable(b"USER a\r\n", b"\0\1", b"QUIT\r\n")
    assert read(content) == [session(b"0USER a\r\n", b"0\0\1", b"0QUIT\r\n")]
    assert read(content, "--raw") == [content]
    assert read(content[:-2]) == [session(b"0USER a\r\n", b"0\0\1")] and "cut short" in read.said
    for plain in (b"a", bytes(8), b"\5\0\0\0abc", b"GET /\r\n\r\n"):
        assert read(plain) == [plain]


def test_a_file_alone_is_shown_as_a_conversation(tmp_path):
    content = session(b"0A\r\nB \x1b" + echo(b"id=") + b"\n", b"1\0\1\xff", b"q", b"s", b"b")
    assert replay(tmp_path, content).splitlines() == [
        r"client 0    > A\r\n",
        r'            > B \x1b\{the word after "id="}\n',
        "client 1    > 00 01 ff" + " " * 41 + "|...|",
        "            (10 s pass)",
        "client side connects, if need be",
        "client 1    closes",
        ""]
