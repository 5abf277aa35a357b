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
    # So would what the certificates' keys cache when they first verify something.
    rewrite(folder, HARNESS, r"^ *mbedtls_ssl_conf_ca_chain\(",
            r"mbedtls_x509_crt_free(&cacert); mbedtls_x509_crt_parse(&cacert, "
            r"(const unsigned char *) mbedtls_test_cas_pem, mbedtls_test_cas_pem_len); \g<0>")
    # The seed was recorded with no clock. With one, the server's signature in it does not hold.
    rewrite(folder, "include/mbedtls/config.h", r"^#define MBEDTLS_HAVE_TIME(_DATE)?$", "")
    note_stores(folder, "library/ssl_*.c", r"ssl->state", 0)
    (folder / "seeds").mkdir()
    shutil.copy(folder / "programs/fuzz/corpuses/client", folder / "seeds")


STATEFUL = Stateful(
    Program("mbedtls", ("library/*.c", HARNESS, "programs/fuzz/common.c"), Path("seeds"), mbedtls,
            flags=words("-Iinclude -Ilibrary"),
            plain_files=(LIBRARIES / "mbedtls/warm_up.c",),
            metered_files=words("library/ssl_*.c library/x509*.c library/pk*.c")),
    ("mbedtls_ssl_context.state",))
