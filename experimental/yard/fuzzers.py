"""The fuzzers under comparison: how each is started, and where it leaves what it finds."""
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from . import builds
from .programs import Program
from .servers import Server
from .shell import Environment, Failure, Word, run
from .site import Site

PEERS = ("afl++", "libfuzzer")


@dataclass(frozen=True)
class Launch:
    """A command to run in an empty folder, but for its random seed."""
    head: list[Word]
    seed_flag: str
    tail: list[Word]
    env: Environment
    version: str
    is_sandboxed: bool = False  # The fuzzer is then the command's child.
    has_workers: bool = False  # They would outlive it.

    def command(self, seed: int) -> list[str]:
        return [str(word) for word in (*self.head, f"{self.seed_flag}{seed}", *self.tail)]


class Fuzzer(ABC):
    name: str
    corpus = "out/default/queue"
    crashes = "out/default/crashes/id:*"
    ends_at_a_fault = False

    def can_run(self, program: Program) -> bool:
        return True

    @abstractmethod
    def prepare(self, site: Site, program: Program) -> Launch:
        """Builds what is needed."""


def afl_launch(site: Site, fuzz: list[Word], target: Path, program: Program, env: Environment,
               version: str) -> Launch:
    quiet = {"AFL_NO_UI": "1", "AFL_NO_AFFINITY": "1", "AFL_SKIP_CPUFREQ": "1",
             "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1"}
    sandbox = program.sandbox() if isinstance(program, Server) else []
    return Launch([*sandbox, *fuzz, "-i", site.seeds(program), "-o", "out"], "-s",
                  ["--", target, *(program.arguments or ())], {**quiet, **env}, version,
                  bool(sandbox))


def package_version(package: str) -> str:
    return run("dpkg-query", "--show", "--showformat=${Version}", package)


class AflPlusPlus(Fuzzer):
    name = "afl++"

    def prepare(self, site: Site, program: Program) -> Launch:
        tools = builds.AFLPP
        if isinstance(program, Server):
            tools = tools if program.survives_lto else builds.AFLPP_FAST
            program = program.under_shim(site.work)
        # Its manual advises against sanitizers in the build that only logs compares.
        cmplog = site.peer_build(program.unchecked() if program.sanitizers else program,
                                 builds.CMPLOG)
        return afl_launch(site, ["/usr/bin/afl-fuzz", "-c", cmplog, "-l", "2"],
                          site.peer_build(program, tools), program, {},
                          package_version("afl++"))


class LibFuzzer(Fuzzer):
    name = "libfuzzer"
    corpus = "corpus"
    crashes = "crash-*"
    ends_at_a_fault = True

    def can_run(self, program: Program) -> bool:
        return program.arguments is None

    def prepare(self, site: Site, program: Program) -> Launch:
        # Left to itself it waits 20 minutes for a hang, and symbolises each new function.
        flags = ["-timeout=1", "-print_funcs=0", "-reload=0", "-detect_leaks=0",
                 "-create_missing_dirs=1"]
        # Where many crashes are expected, its own way to go on is better than starting it again.
        goes_on = bool(program.sanitizers)
        flags += ["-fork=1", "-ignore_crashes=1"] if goes_on else []
        return Launch([site.peer_build(program, builds.LIBFUZZER), *flags], "-seed=",
                      [self.corpus, site.seeds(program)], {}, package_version("clang"),
                      has_workers=goes_on)


class AflSp(Fuzzer):
    """`afl-sp`, `afl-sp:max+set` for AFL_SP_FEEDBACK, or with one of these settings."""
    SETTINGS: dict[str, Environment] = {
        "": {}, "w": {}, "paper": {"AFL_SP_RULES": "paper"}, "fork": {"AFL_SP_REWIND": "0"},
        "start": {"AFL_SP_REWIND": "start"}}

    def __init__(self, setting: str = "") -> None:
        self.name = f"afl-sp:{setting}" if setting else "afl-sp"
        self.env = self.SETTINGS.get(setting, {"AFL_SP_FEEDBACK": setting.replace("+", ",")})

    def prepare(self, site: Site, program: Program) -> Launch:
        net = ["--net", program.endpoint] if isinstance(program, Server) else []
        fuzz: list[Word] = [site.checkout / "afl-fuzz", *net]
        target = site.our_build(program)
        if self.name == "afl-sp:w":
            fuzz, target = [*fuzz, "-w", target], site.our_build(program.unchecked())
        return afl_launch(site, fuzz, target, program, self.env, site.commit())


class Earlier(Fuzzer):
    name = "earlier"

    def prepare(self, site: Site, program: Program) -> Launch:
        if not site.earlier:
            raise Failure("the fuzzer `earlier` needs --earlier CHECKOUT")
        target = site.peer_build(program, builds.afl_sp(site.earlier, self.name))
        return afl_launch(site, [site.earlier / "afl-fuzz"], target, program, {},
                          site.commit(site.earlier))


def named(name: str) -> Fuzzer:
    family, _, setting = name.partition(":")
    if family == "afl-sp":
        return AflSp(setting)
    for peer in (AflPlusPlus(), LibFuzzer(), Earlier()):
        if name == peer.name:
            return peer
    raise Failure(f"no fuzzer is called {name}: use afl-sp, afl-sp:SETTING, earlier, afl++ "
                  "or libfuzzer")
