"""The simulated network: what a server sees of it, and that rewound runs are fresh ones."""
import errno
import os
import random
import signal
import time

import pytest

from executor import ALL, FORKED
from net_support import HUNG_UP, Client, Servers, echo, session

CONCURRENT = ["select", "poll", "epoll", "spinning", "napping", "threads", "pool", "forking",
              "preforked", "daemonised", "configured", "on_libevent", "on_libuv"]
STYLES = ["blocking", "stdio", *CONCURRENT]
START_OF_2026 = 1767225600


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    return Servers(tmp_path_factory.mktemp("servers"))


@pytest.fixture
def connect(servers, tmp_path):
    clients = []

    def start(style, place="tcp4", build=(), **keywords):
        command = [servers.build(style, *build)] if style.startswith("on_") else [
            servers.build("styles", *build), style, place]
        clients.append(Client(servers["drive"], tmp_path, *command, **keywords))
        return clients[-1]
    yield start
    for client in clients:
        client.close()


def number(reply):
    return int(reply.partition(": ")[2])


@pytest.mark.parametrize("style", STYLES)
def test_each_style_of_server_gets_each_message_and_begins_anew(connect, style):
    client = connect(style)
    for flags in (0, 0, FORKED, 0):
        assert client.talk("0count\n", "0four\n", "0sleep\n", "0count\n", flags=flags) == [
            "0: 1", "0: 5", "0: 0", "0: 2"]
        assert (client.result.outcome, client.result.rewound) == ("ok", not flags)


@pytest.mark.parametrize("style", CONCURRENT)
def test_connections_interleave_close_and_open_again(connect, style):
    client = connect(style)
    events = "0count", "1count", "0count", "1bye", "1lost", "b", "1count", "a", "2count"
    counts = [1, 1, 2, 1, 1] if style == "forking" else [1, 2, 3, 4, 5]
    for flags in (0, FORKED, 0):
        assert client.talk(*events, flags=flags) == [
            f"{connection}: {count}" for connection, count in zip("01012", counts)]
        assert [HUNG_UP, 1, ""] in client.lines
        assert client.result.rewound == (not flags)


def test_a_server_for_one_client_at_a_time_gets_to_the_second_later(connect):
    assert connect("blocking").talk("0count", "1count", "0count", "a") == ["0: 1", "0: 2", "1: 3"]


@pytest.mark.parametrize("style,place,endpoint", [
    ("poll", "tcp6", "tcp:7000"), ("poll", "unix-stream", "unix:door"),
    ("datagrams", "udp4", "udp:7000"), ("datagrams", "udp6", "udp:7000"),
    ("datagrams", "unix-dgram", "unix:./door")])
def test_each_kind_of_socket(connect, style, place, endpoint):
    client = connect(style, place, endpoint=endpoint)
    assert client.talk("0count", "2count", "0abc") == ["0: 1", "2: 2", "0: 3"]


@pytest.mark.parametrize("place,endpoint", [("tcp4", "tcp:7000"), ("udp6", "udp:7000"),
                                            ("unix-stream", "unix:door")])
def test_a_client_is_fuzzed_at_its_connect(connect, place, endpoint):
    client = connect("client", place, endpoint=endpoint)
    assert client.talk("0count", "1nobody", "0count") == ["0: hi", "0: 1", "0: 2"]
    client.talk("0crash")
    assert client.result.signal == signal.SIGSEGV


def test_bytes_without_a_mark_are_one_message(connect):
    client = connect("poll")
    assert client.one(b"crash").outcome == "crash"
    assert client.one(b"c").outcome == "ok"


@pytest.mark.parametrize("style", ["poll", "threads", "forking", "daemonised", "preforked"])
@pytest.mark.parametrize("build", [(), ("-fsanitize=address",)])
def test_a_crash_is_seen_in_whichever_thread_or_process(connect, style, build):
    client = connect(style, build=build)
    for events, expected in [(["0crash"], signal.SIGSEGV), (["0x", "1abort"], signal.SIGABRT),
                             (["0x", "1x", "0crash"], signal.SIGSEGV), (["0x", "1x"], 0)]:
        client.talk(*events)
        assert client.result.signal == expected


def test_the_exit_of_a_server_ends_the_run_and_that_of_its_child_does_not(connect):
    alone, parent = connect("poll"), connect("forking")
    assert alone.talk("0exit", "1count") == [] and alone.result.exit_code == 7
    assert parent.talk("0exit", "1count") == ["1: 1"] and parent.result.exit_code == 0


@pytest.mark.parametrize("style", ["poll", "napping", "forking", "threads", "pool"])
def test_a_server_that_stops_listening_hangs(connect, style):
    client = connect(style)
    client.talk("0x")
    client.call("timeout", 200)
    for events in (["0stuck"], ["0x", "1stuck", "2x"]):
        client.talk(*events)
        assert client.result.outcome == "timeout"
    client.call("timeout", 600000)
    assert client.talk("0count") == ["0: 1"]


def test_time_passes_only_in_sleeps_and_pauses(connect):
    replies = connect("poll").talk("0time", "0sleep", "0time", "t", "0time", "0alarm", "0time")
    assert [number(x) - START_OF_2026 for x in replies if len(x) > 10] == [0, 5, 1005, 1007]
    assert number(replies[4]) in (200 + signal.SIGALRM, 300 + signal.SIGALRM)


def test_a_restart_does_not_forget_that_the_server_reads(connect):
    client = connect("poll")
    assert not client.call("info")["has_read"]
    client.talk("0count")
    client.call("restart")
    assert client.call("info")["has_read"]


def test_chance_repeats_unless_switched_off(connect):
    events = "0random", "0random", "0device", "0pid", "0time"
    client = connect("threads")
    first = client.talk(*events)
    assert len(set(first)) == len(events)
    assert client.talk(*events) == first
    client.call("restart")
    assert client.talk(*events, flags=FORKED) == first

    real = connect("threads", flags=["-c"])
    began = int(time.time())
    one, two = real.talk(*events, "0sleep", "0time"), real.talk(*events)
    assert one[0] != two[0] and one[2] != two[2]
    assert began <= number(one[4]) <= time.time() and number(one[6]) >= number(one[4]) + 5


def test_a_server_that_measures_its_memory_gets_one_answer_however_it_is_run(connect):
    client = connect("poll")
    client.talk("0memory", flags=FORKED)
    answers = {client.talk("0memory", flags=flags)[0] for flags in (FORKED, 0, 0, FORKED)}
    assert len(answers) == 1 and number(answers.pop()) > 0


def test_an_echo_sends_back_whatever_the_server_said(connect):
    client = connect("poll", flags=["-c"])
    assert client.talk("0token", "1is " + echo(0, "= "))[1] == "1: 1"
    assert client.talk("0token", "1is " + echo(1, "= "))[1] == "1: 0"


def test_the_session_answers_a_connection_that_the_server_makes(connect):
    client = connect("poll")
    assert client.talk("0elsewhere", "s42") == ["4: ask", "0: 42"]
    assert client.talk("0elsewhere", "z") == ["4: ask", "0: 0"]
    assert client.talk("s42", "0count") == ["0: 1"]


def test_a_session_reaches_no_other_program_and_bad_addresses_are_errors(connect):
    assert connect("poll").talk("0program", "0init", "0address") == [
        f"0: {errno.EACCES}", f"0: {errno.ESRCH}", f"0: {errno.EFAULT}"]


@pytest.mark.parametrize("style", ["poll", "pool", "forking"])
def test_a_change_of_user_or_folder_lasts_for_one_session(connect, style):
    client = connect(style)
    dropped = ["0: 0", "0: 65534"] if os.geteuid() == 0 else ["0: -1", f"0: {os.geteuid()}"]
    for _ in range(3):
        assert client.talk("0user", "0folder", "0move", "0folder", "0drop", "0user") == [
            f"0: {os.geteuid()}", "0: -1", "0: 0", "0: 0", *dropped]
        assert client.result.rewound


@pytest.mark.parametrize("style", ["select", "epoll", "threads", "pool", "forking", "on_libuv"])
def test_random_sessions_go_the_same_way_rewound_resumed_and_fresh(connect, style):
    chance = random.Random(1)
    words = "count time random work work work sleep bye alarm elsewhere token x".split()
    sessions, events = [], []
    for _ in range(150):
        events = events[:len(events) - chance.randint(0, 2) if len(events) < 10 else 0]
        events += [chance.choice("00011s") + chance.choice(words) if chance.random() < 0.85
                   else chance.choice("abzpq") for _ in range(chance.randint(1, 2))]
        sessions.append(session(*events))
    client = connect(style)
    rewound, fresh = (client.run(*sessions, flags=flags) for flags in (ALL, ALL | FORKED))
    assert all(x.rewound for x in rewound) and not any(x.rewound for x in fresh)
    assert [(x.outcome, x.hits) for x in rewound] == [(x.outcome, x.hits) for x in fresh]
    assert len({tuple(x.hits.items()) for x in fresh}) > 50
    if style in ("select", "epoll", "pool"):
        assert client.info().resumed
