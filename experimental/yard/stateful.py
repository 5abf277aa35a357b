"""Real programs with real state, and how the meter's calls get into their sources."""
import importlib
import pkgutil
import re
from dataclasses import dataclass
from pathlib import Path

from . import stateful_programs
from .programs import Program
from .shell import Failure


@dataclass(frozen=True)
class Stateful:
    """The variables are model-labelled from the source, and named as in sp_state.json."""
    program: Program
    variables: tuple[str, ...]
    held_out: bool = False  # Nothing is tuned on it, so it is run and shown only on request.


def everything() -> dict[str, Stateful]:
    """By the name of the module."""
    return {x.name: importlib.import_module(f"{stateful_programs.__name__}.{x.name}").STATEFUL
            for x in pkgutil.iter_modules(stateful_programs.__path__)}


def rewrite(source: Path, files: str, pattern: str, replacement: str) -> None:
    """re.sub in the files that a glob matches. Those that change get native/state_notes.h."""
    include = '#include "state_notes.h"\n'
    matches = 0
    for file in sorted(source.glob(files)):
        text, count = re.subn(pattern, replacement, file.read_text("latin-1"), flags=re.MULTILINE)
        if count:
            file.write_text(text if text.startswith(include) else include + text, "latin-1")
        matches += count
    if not matches:
        raise Failure(f"nothing in {source}/{files} matches {pattern}: has the package changed?")


def note_stores(source: Path, files: str, variable: str, which: int, hint: str = "") -> None:
    """Wraps each statement that stores to `variable`, a pattern such as r"\\w+->state".

    The store stays as it is, and the new value goes straight to NOTE_STATE. `hint` is a further
    annotation for the hinted build: an expression, in which \\g<variable> is the variable.
    """
    target = rf"(?<![\w.>])(?P<variable>{variable})"
    more = f", IF_HINTED({hint})" if hint else ""
    rewrite(source, files, rf"(?P<store>{target}\s*(?:[-+|&^]?=(?!=)[^;{{}}]+|\+\+|--));",
            rf"NOTE_STATE({which}, (\g<store>, \g<variable>)){more};")
