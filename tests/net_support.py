"""What the tests of --net share: sessions, and servers in a network namespace of their own."""
import functools

from executor import ALL, TRANSCRIBE, Executor, Workshop
from support import CC, FUZZ, TARGETS, make_seeds, run

ALONE = ["unshare", "--map-current-user", "--net"]
ORDINARY = ["unshare", "--map-user=1000", "--map-group=1000", "--net"]
REPLY, HUNG_UP = 4, 5
SIDE = 4


def session(*events):
    """Each event is its code and then its message, as in "0count" or "a"."""
    return "".join("\u241e" + event for event in events).encode()


def echo(source, anchor):
    return f"\u241f{source}\0\0{chr(len(anchor))}{anchor}"


class Servers(Workshop):
    LIBRARIES = {"on_libevent": ["-levent"], "on_libuv": ["-luv"]}

    @functools.cache
    def build(self, name, *flags):
        program = self.folder / "".join([name, *flags])
        run(CC, "-O1", "-g", TARGETS / "net" / f"{name}.c", *flags, *self.LIBRARIES.get(name, []),
            "-pthread", "-o", program)
        return program


class Client(Executor):
    def __init__(self, drive, folder, *command, endpoint="tcp:7000", flags=()):
        super().__init__(drive, folder, "-r", "-n", endpoint, *flags, *command, launcher=ALONE)

    def talk(self, *events, flags=0):
        """Returns the replies, as in "0: 1" for an answer of 1 on connection 0."""
        self.result = self.one(session(*events), ALL | TRANSCRIBE | flags)
        self.lines = self.call("transcript")["lines"]
        return [f"{connection}: {line.removeprefix('= ')}" for kind, connection, text in self.lines
                if kind == REPLY for line in bytes.fromhex(text).decode().splitlines()]


def fuzz_server(folder, *command, executions, seeds=(), flags=("--net", "tcp:7000"), env=None,
                status=0, seed=1):
    done = run(*ALONE, FUZZ, "-i", make_seeds(folder, *seeds), "-o", "out", "-s", seed, "-E",
               executions, *flags, "--", *command, env=env, status=status, cwd=folder)
    done.instance = folder / "out/default"
    return done
