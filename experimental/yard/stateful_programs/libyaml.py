"""libyaml's parser and emitter, two pushdown automata. Held out."""
from pathlib import Path

from ..programs import LIBRARIES, Program, words
from ..sources import unpack_source_package
from ..stateful import Stateful, note_stores

OURS = LIBRARIES / "libyaml"
LOGIC = words("src/scanner.c src/parser.c src/emitter.c")


def libyaml(folder: Path) -> None:
    unpack_source_package("libyaml", folder)
    for which, machine in enumerate(("parser", "emitter")):
        # The top of the stack is the state that follows when the current node ends.
        stack = f"{machine}->states"
        top = f"{stack}.top == {stack}.start ? 0 : {stack}.top[-1]"
        note_stores(folder, f"src/{machine}.c", f"{machine}->state", which,
                    hint=f"ijon_set({which}, {top})")


STATEFUL = Stateful(
    Program("libyaml", (*LOGIC, *words("src/api.c src/reader.c src/writer.c"), f"{OURS}/harness.c"),
            OURS / "seeds", libyaml,
            library_flags=words('-Iinclude -DYAML_VERSION_STRING="" -DYAML_VERSION_MAJOR=0 '
                                "-DYAML_VERSION_MINOR=0 -DYAML_VERSION_PATCH=0"),
            metered_files=LOGIC),
    ("yaml_parser_s.state", "yaml_emitter_s.state"), held_out=True)
