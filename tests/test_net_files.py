"""What a server does to files lasts for one session, and never reaches the real ones."""
import os
import random
import shutil

import pytest

from executor import ALL, FORKED
from net_support import ALONE, ORDINARY, Client, Servers, fuzz_server, session
from support import FUZZ, make_seeds, run

NAMES = ["a", "b", "new", "dir", "dir/c", "dir/new", "new/new", "link", "nowhere"]
SCRIPT = {"AFL_SKIP_BIN_CHECK": "1"}


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    return Servers(tmp_path_factory.mktemp("filer"))


@pytest.fixture
def files(tmp_path):
    folder = tmp_path / "files"
    (folder / "dir").mkdir(parents=True)
    for name in ("a", "b", "dir/c"):
        (folder / name).write_text(f"the text of {name}")
    (folder / "link").symlink_to("dir/c")
    (folder / "nowhere").symlink_to("made")
    for path in (folder, *folder.rglob("*")):
        os.utime(path, (1000, 1000), follow_symlinks=False)
    return folder


def listing(folder):
    return {path: (path.lstat().st_mode, path.is_file() and path.read_text())
            for path in folder.rglob("*")}


def skip_without_view(said):
    if "no private view" in said:
        pytest.skip("this machine allows no private view of the files")


def test_each_session_finds_the_files_as_start_up_left_them(servers, tmp_path, files):
    chance = random.Random(1)
    client = Client(servers["drive"], tmp_path, servers.build("filer"))
    first, changed = client.talk("0?"), set()
    for number in range(400):
        events = [f"0{chance.choice('waotddrrrmslpuj')} {' '.join(chance.choices(NAMES, k=2))}"
                  for _ in range(chance.randint(1, 8))]
        ending = ["0x"] * (number % 7 == 0)
        replies = client.talk(*events, "0?", *ending, flags=FORKED * (number % 5 == 0))
        changed.add(replies[-1])
        assert client.talk("0?") == first, events
        assert client.result.rewound
    client.close()
    assert len(changed) > 200


def test_a_session_goes_on_from_the_middle_with_its_open_files_and_folder(servers, tmp_path, files):
    chance = random.Random(1)
    sessions, events = [], []
    for _ in range(400):
        events = events[:len(events) - chance.randint(0, 2) if len(events) < 14 else 0]
        for letter in chance.choices("OORRRRDcUjWWWWwN", k=chance.randint(1, 2)):
            events.append(f"0{letter} {chance.choice(['a', 'b', 'c', 'dir', 'dir/c'])} x")
        sessions.append(session(*events, "0R", "0U 0", "0O c", "0E"))
    client = Client(servers["drive"], tmp_path, servers.build("filer"))
    resumed, fresh = (client.run(*sessions, flags=flags) for flags in (ALL, ALL | FORKED))
    assert [x.exit_code for x in resumed] == [x.exit_code for x in fresh]
    assert all(x.rewound for x in resumed) and len({x.exit_code for x in fresh}) > 100
    assert client.info().resumed
    client.close()


def test_shared_memory_mapped_files_and_nameless_ones_are_put_back_too(servers, tmp_path, files):
    client = Client(servers["drive"], tmp_path, servers.build("filer"), "shared")
    for flags in (0, 0, FORKED, 0):
        assert client.talk("0V", "0V", "0N x", "0M a", "0K", flags=flags) == [
            "0: 1", "0: 2", "0: 2", f"0: {ord('t') + 1}", f"0: {ord('t') + 1}"]
    client.close()


def test_the_temporary_folder_is_the_servers_own_and_goes_with_it(servers, tmp_path, files):
    client = Client(servers["drive"], tmp_path, servers.build("filer"))
    folder = client.talk("0T")[0].removeprefix("0: ")
    assert client.talk(f"0w {folder}/note text") == ["0: 4"] and os.listdir(folder) == []
    client.close()
    assert not os.path.exists(folder)


def start_with_damage(servers):
    """What start-up does is not undone, so only the view keeps it from the real files."""
    return "sh", "-c", 'rm files/a && echo more >>files/b && exec "$0"', servers.build("filer")


@pytest.mark.parametrize("wrapper", [ALONE, ORDINARY], ids=["as we are", "as an ordinary user"])
def test_the_real_files_stay_as_they_are(servers, tmp_path, files, wrapper):
    before = listing(files)
    done = run(*wrapper, FUZZ, "--net", "tcp:7000", "-i", make_seeds(tmp_path, session("0?")), "-o",
               "out", "-E", 1, "--", *start_with_damage(servers), cwd=tmp_path, env=SCRIPT)
    skip_without_view(done.stdout)
    assert listing(files) == before


def test_real_files_can_be_asked_for(servers, tmp_path, files):
    done = fuzz_server(tmp_path, *start_with_damage(servers), executions=1, seeds=[session("0L !")],
                       env={**SCRIPT, "AFL_SP_REAL_FILES": "1"})
    assert not (files / "a").exists() and "private view" not in done.stdout
    assert "!" in (tmp_path / "log").read_text()


def test_a_machine_without_namespaces_is_told_that_files_are_real(servers, tmp_path, files):
    refusing = [shutil.which("strace"), "-f", "--seccomp-bpf", "-o", "calls", "-e", "trace=unshare",
                "-e", "inject=unshare:error=EPERM"]
    done = run(*ALONE, *refusing, FUZZ, "--net", "tcp:7000", "-i",
               make_seeds(tmp_path, session("0?")), "-o", "out", "-E", 1, "--",
               servers.build("filer"), cwd=tmp_path)
    assert done.stdout.count("The server can change and delete real files") == 1
