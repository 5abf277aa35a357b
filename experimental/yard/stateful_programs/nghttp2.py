"""An HTTP/2 server session, under nghttp2's own harness."""
import shutil
from pathlib import Path

from ..programs import Program, words
from ..sources import unpack_source_package
from ..stateful import Stateful, note_stores, rewrite

SEED_COUNT, LONGEST_SEED = 8, 200


def configure(folder: Path) -> None:
    (folder / "lib/includes/nghttp2/nghttp2ver.h").write_text(
        '#define NGHTTP2_VERSION "0"\n#define NGHTTP2_VERSION_NUM 0\n')
    # The names are hashes, so the first few are a fair sample.
    short = [x for x in sorted(folder.glob("fuzz/corpus/*/*")) if x.stat().st_size <= LONGEST_SEED]
    (folder / "seeds").mkdir()
    for seed in short[:SEED_COUNT]:
        shutil.copy(seed, folder / "seeds")


def nghttp2(folder: Path) -> None:
    unpack_source_package("nghttp2", folder)
    configure(folder)
    rewrite(folder, "lib/nghttp2_time.c", r"\btime\(NULL\)", "1")

    session = "lib/nghttp2_session.c"
    note_stores(folder, session, r"iframe->state|session->iframe\.state", 0)
    note_stores(folder, "lib/*.c", r"stream->state", 1)
    note_stores(folder, "lib/nghttp2_hd.c", r"inflater->state", 2)
    note_stores(folder, session, r"aob->state|\(\*session_ptr\)->aob\.state", 3)


STATEFUL = Stateful(
    Program("nghttp2", words("lib/*.c fuzz/fuzz_target.cc"), Path("seeds"), nghttp2,
            flags=words("-Ilib/includes -DHAVE_ARPA_INET_H -DHAVE_NETINET_IN_H -DHAVE_TIME_H"),
            metered_files=tuple(f"lib/nghttp2_{x}.c" for x in words(
                "session stream frame hd http submit"))),
    words("nghttp2_inbound_frame.state nghttp2_stream.state nghttp2_hd_inflater.state "
          "nghttp2_active_outbound_item.state"))
