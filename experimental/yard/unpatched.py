"""Six programs as their authors released them, before Debian's security patches."""
import ctypes
import math
import shutil
from dataclasses import replace
from pathlib import Path

from . import sources
from .programs import LIBRARIES, LIBTPMS, TIFFINFO, XMLLINT, Program, words
from .shell import run
from .sources import rename, unpack_source_package
from .stateful_programs import mosquitto, nghttp2

LARGEST_SEED = 4096


def write_seeds(folder: Path, seeds: dict[str, bytes]) -> None:
    (folder / "seeds").mkdir()
    for name, contents in seeds.items():
        (folder / "seeds" / name).write_bytes(contents)


def tiff_unpatched(folder: Path) -> None:
    unpack_source_package("tiff", folder, patched=False)
    sources.configure_tiff(folder, "--disable-zlib")
    for tool in ("tiffcp", "tiffcrop"):
        rename(folder / f"tools/{tool}.c", "int main(", f"int {tool}_main(")
    rename(folder / "libtiff/tif_unix.c", "TIFF *TIFFOpenExt(", "TIFF *open_real_file(")
    # Each image goes to each of the harness's three tools, with no option.
    write_seeds(folder, {f"{image.stem}-{tool}": image.read_bytes() + bytes([tool]) + bytes(45)
                         for image in folder.glob("test/images/*.tif*") for tool in range(3)
                         if image.stat().st_size <= LARGEST_SEED})


def libxml2_unpatched(folder: Path) -> None:
    unpack_source_package("libxml2", folder, patched=False)
    sources.configure_libxml2(folder)
    entities_and_dtd = 0x1e  # XML_PARSE_NOENT, DTDLOAD, DTDATTR and DTDVALID.

    def seed(interface: int, first: Path, second: Path, options: int = 0) -> tuple[str, bytes]:
        return (f"{interface}-{first.stem}-{second.name}", bytes([interface, options, 0, 0]) +
                first.read_bytes() + b"\f" + second.read_bytes())

    examples, tests, ours = (folder / "doc/examples", folder / "python/tests",
                             LIBRARIES / "libxml2/texts")
    order = ours / "order.xml"
    # Debian's tarball lacks the test suite, and with it all schemas, expressions and catalogs.
    write_seeds(folder, dict((
        seed(0, examples / "test2.xml", tests / "test.dtd", entities_and_dtd),
        seed(0, examples / "writer.xml", tests / "invalid.xml"),
        seed(0, folder / "doc/news.xsl", examples / "tst.xml"),
        seed(1, folder / "doc/devhelp/libxml2-xmlexports.html", tests / "tst.xml"),
        seed(2, folder / "example/gjobs.xml", tests / "test.dtd"),
        seed(3, examples / "test2.xml", tests / "test.dtd", entities_and_dtd),
        seed(3, order, ours / "order.pattern"), seed(4, order, ours / "order.xpath"),
        seed(5, order, ours / "order.xsd"), seed(6, order, ours / "order.rng"),
        seed(7, order, ours / "order.sch"), seed(8, ours / "name.txt", ours / "catalog.xml"))))


def sounds(folder: Path) -> dict[str, bytes]:
    """The project ships no sound, so the library writes one in each format, as its tests do."""
    library = ctypes.CDLL("libsndfile.so.1")
    library.sf_open.restype = ctypes.c_void_p
    wave = (ctypes.c_short * 32)(*(int(9000 * math.sin(i)) for i in range(32)))
    file, found = folder / "sound", {}
    for container in range(1, 0x23):
        for encoding in (2, 0x10, 0x11, 0x51, 0x60):  # PCM, mu-law, A-law, DPCM, Vorbis.
            info = (ctypes.c_int * 8)(0, 0, 8000, 1, container << 16 | encoding)
            if handle := library.sf_open(bytes(file), 0x20, info):
                library.sf_write_short(ctypes.c_void_p(handle), wave, ctypes.c_int64(len(wave)))
                library.sf_close(ctypes.c_void_p(handle))
                found[f"{container:02x}"] = file.read_bytes() + b"\0"
                break
    return found


def libsndfile_unpatched(folder: Path) -> None:
    unpack_source_package("libsndfile", folder, patched=False)
    run("autoreconf", "--force", "--install", cwd=folder)
    run("./configure", "CC=clang", *(f"--disable-{x}" for x in (
        "mpeg", "alsa", "sqlite", "full-suite")), cwd=folder)
    write_seeds(folder, sounds(folder))


def libtpms_unpatched(folder: Path) -> None:
    unpack_source_package("libtpms", folder, patched=False)
    sources.configure_libtpms(folder)
    # Of the project's own corpus, the shortest whole command for each code.
    commands = sorted((x.read_bytes() for x in folder.glob("tests/corpus-execute-command/*")),
                      key=lambda x: (-len(x), x))
    write_seeds(folder, {x[6:10].hex(): x for x in commands
                         if x[6:9] == b"\0\0\1" and int.from_bytes(x[2:6], "big") == len(x)})
    shutil.copytree(LIBTPMS.seeds, folder / "seeds", dirs_exist_ok=True)


def mosquitto_unpatched(folder: Path) -> None:
    unpack_source_package("mosquitto", folder, patched=False)


def nghttp2_unpatched(folder: Path) -> None:
    unpack_source_package("nghttp2", folder, patched=False)
    nghttp2.configure(folder)


def checked(program: Program) -> Program:
    return replace(program, name=f"{program.name}-unpatched", asan=True,
                   sanitizers=("-fsanitize=undefined", "-fno-sanitize-recover=all"))


TIFF = Program(
    "tiff", (*words("libtiff/tif_[a-v]*.c libtiff/tif_wa*.c libtiff/tif_wr*.c tools/tiffcp.c "
                    "tools/tiffcrop.c"), f"{LIBRARIES}/tiff/harness.c"),
    Path("seeds"), tiff_unpatched, flags=TIFFINFO.flags, libraries=("-lm",),
    library_flags=("-include", f"{LIBRARIES}/tiff/stand_ins.h"),
    plain_files=(LIBRARIES / "tiff/world.c", LIBRARIES / "checked_heap.c"))

LIBXML2 = Program(
    "libxml2", (*(x for x in XMLLINT.files if x != "xmllint.c"), f"{LIBRARIES}/libxml2/harness.c"),
    Path("seeds"), libxml2_unpatched, libraries=("-lm",),
    flags=(*XMLLINT.flags, "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"))

LIBSNDFILE = Program(
    "libsndfile", (*words("src/[!nt]*.c src/n[im]*.c src/txw.c src/ALAC/*.c src/G72x/g72[1x].c "
                          "src/G72x/g723_*.c src/GSM610/*.c"), f"{LIBRARIES}/libsndfile/harness.c"),
    Path("seeds"), libsndfile_unpatched,
    flags=words("-DHAVE_CONFIG_H -Isrc -Iinclude -I/usr/include/opus"),
    libraries=words("-lFLAC -lvorbisenc -lvorbis -lopus -logg -lm"))

MOSQUITTO = replace(mosquitto.STATEFUL.program, source=mosquitto_unpatched, metered_files=(),
                    plain_files=(LIBRARIES / "mosquitto/world.c", LIBRARIES / "checked_heap.c"))

NGHTTP2 = replace(nghttp2.STATEFUL.program, source=nghttp2_unpatched, metered_files=(),
                  files=("lib/*.c", f"{LIBRARIES}/nghttp2/harness.c"))

UNPATCHED = {"tiff": checked(TIFF), "libxml2": checked(LIBXML2),
             "libtpms": checked(replace(LIBTPMS, source=libtpms_unpatched, seeds=Path("seeds"))),
             "mosquitto": checked(MOSQUITTO), "libsndfile": checked(LIBSNDFILE),
             "nghttp2": checked(NGHTTP2)}

# Nothing is tuned on these two.
HELD_OUT = ("libsndfile", "nghttp2")
