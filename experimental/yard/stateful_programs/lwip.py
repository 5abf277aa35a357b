"""lwIP's TCP, between one peer and an application. Held out."""
from pathlib import Path

from ..programs import LIBRARIES, Program, words
from ..sources import unpack_source_package
from ..stateful import Stateful, note_stores

OURS = LIBRARIES / "lwip"
TCP = "src/core/tcp*.c"


def lwip(folder: Path) -> None:
    unpack_source_package("lwip", folder)
    # This includes a listener, which is a shorter struct with the same field.
    note_stores(folder, TCP, r"[ln]?pcb->state", 0)


STATEFUL = Stateful(
    Program("lwip", (TCP, *(f"src/core/{name}.c" for name in words(
                "def inet_chksum init ip mem memp netif pbuf timeouts ipv4/ip4 ipv4/ip4_addr")),
                f"{OURS}/harness.c"),
            OURS / "seeds", lwip,
            library_flags=("-include", f"{OURS}/sections.h", f"-I{OURS}", "-Isrc/include"),
            plain_files=(OURS / "host.c",), metered_files=(TCP,)),
    ("tcp_pcb.state",), held_out=True)
