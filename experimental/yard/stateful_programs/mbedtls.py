"""A TLS client's handshake, under Mbed TLS's own harness."""
import shutil
from pathlib import Path

from ..programs import LIBRARIES, Program, words
from ..sources import unpack_source_package
from ..stateful import Stateful, note_stores, rewrite

HARNESS = "programs/fuzz/fuzz_client.c"


def mbedtls(folder: Path) -> None:
    unpack_source_package("mbedtls", folder)
    # The harness seeds rand() only after its first use, which would carry over between inputs.
    rewrite(folder, HARNESS, r"^ *mbedtls_ssl_init\(&ssl\);", r"srand(1); \g<0>")
    note_stores(folder, "library/ssl_*.c", r"ssl->state", 0)
    (folder / "seeds").mkdir()
    shutil.copy(folder / "programs/fuzz/corpuses/client", folder / "seeds")


STATEFUL = Stateful(
    Program("mbedtls", ("library/*.c", HARNESS, "programs/fuzz/common.c"), Path("seeds"), mbedtls,
            flags=words("-Iinclude -Ilibrary -DMBEDTLS_PLATFORM_TIME_ALT"),
            plain_files=(LIBRARIES / "mbedtls/warm_up.c",),
            metered_files=words("library/ssl_*.c library/x509*.c library/pk*.c")),
    ("mbedtls_ssl_context.state",))
