"""libtsm, a terminal emulator. Held out."""
from pathlib import Path

from ..programs import LIBRARIES, Program, words
from ..sources import unpack_source_package
from ..stateful import Stateful, note_stores, rewrite

OURS = LIBRARIES / "libtsm"
TERMINAL, SCREEN = "src/tsm/tsm-vte.c", "src/tsm/tsm-screen.c"

# The modes that change how output is read or placed. Combinations of the others, most of which
# concern the keyboard, would swamp the counts.
MODES = " | ".join(f"FLAG_{name}_MODE" for name in words(
    "7BIT 8BIT LINE_FEED_NEW_LINE INSERT_REPLACE ORIGIN AUTO_WRAP TITE_INHIBIT"))


def libtsm(folder: Path) -> None:
    unpack_source_package("libtsm", folder)
    # A screen starts at a fixed size. Filling a large one would be most of each execution.
    rewrite(folder, SCREEN, r"\(con, 80, 24\)", "(con, 20, 6)")
    note_stores(folder, TERMINAL, "vte->state", 0)
    rewrite(folder, TERMINAL, r"(vte->flags [|&]?= [^;]+);",
            rf"NOTE_STATE(1, (\1, vte->flags & ({MODES})));")
    note_stores(folder, SCREEN, "con->flags", 2)


STATEFUL = Stateful(
    Program("libtsm", (TERMINAL, SCREEN, *words(
                "src/tsm/tsm-unicode.c src/tsm/tsm-vte-charsets.c src/shared/shl-htable.c "
                "external/wcwidth/wcwidth.c"), f"{OURS}/harness.c"),
            OURS / "seeds", libtsm,
            library_flags=words("-D_GNU_SOURCE -Isrc/tsm -Isrc/shared -Iexternal"),
            metered_files=(TERMINAL, SCREEN)),
    ("tsm_vte.state", "tsm_vte.flags", "tsm_screen.flags"), held_out=True)
