"""The programs that are fuzzed: what each is built from, and how it takes its input."""
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

from . import sources
from .shell import ROOT

LIBRARIES = ROOT / "testcases" / "libraries"
NATIVE = Path(__file__).parent / "native"


@dataclass(frozen=True)
class Program:
    """Files are glob patterns. They, seeds and paths in flags start from the fetched source."""
    name: str
    files: tuple[str, ...]
    seeds: Path = NATIVE / "seeds"
    source: Callable[[Path], None] | None = None
    flags: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    library_flags: tuple[str, ...] = ()  # For the fetched files, but not for ours.
    plain_files: tuple[Path, ...] = ()  # Never instrumented.
    metered_files: tuple[str, ...] = ()  # Those of `files` whose functions the state meter counts.
    shared_files: tuple[Path, ...] = ()  # Made into one shared library.
    arguments: tuple[str, ...] | None = None  # Those of its own main; None for a harness.
    asan: bool = False
    sanitizers: tuple[str, ...] = ()  # Flags for others, on top of ASan.
    build_name: str = ""  # The program whose builds this one uses, if it differs only in seeds.

    def hinted(self) -> "Program":
        hint = [NATIVE / "state_hint.c"] if self.metered_files else []
        return replace(self, name=f"{self.name}-hinted", flags=(*self.flags, "-DHINTED"),
                       plain_files=(*self.plain_files, *hint))

    def with_asan(self) -> "Program":
        return replace(self, name=f"{self.name}-asan", asan=True)

    def unchecked(self) -> "Program":
        return replace(self, name=f"{self.name}-plain", asan=False, sanitizers=())

    def behind_main(self) -> "Program":
        return replace(self, name=f"{self.name}-main", arguments=("@@",),
                       files=(*self.files, f"{NATIVE}/file_main.c"))

    def with_seeds(self, label: str, seeds: Path) -> "Program":
        return replace(self, name=f"{self.name}-{label}", seeds=seeds, build_name=self.name)


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# The harnesses of jsoncpp and libpng are those projects' own.
JSONCPP = Program(
    "jsoncpp", words("src/lib_json/*.cpp src/test_lib_json/fuzz.cpp"),
    LIBRARIES / "jsoncpp/seeds", sources.jsoncpp, flags=words("-Iinclude -DNDEBUG"))

LIBPNG = Program(
    "libpng", words("png.c pngerror.c pngget.c pngmem.c pngr*.c pngset.c pngtrans.c pngw*.c "
                    "contrib/oss-fuzz/libpng_read_fuzzer.cc"),
    LIBRARIES / "libpng/seeds", sources.libpng, flags=words("-I. -include stdlib.h"),
    libraries=words("-lz -lm"))

READELF = Program(
    "readelf", (*(f"binutils/{name}.c" for name in words(
        "readelf version unwind-ia64 dwarf demanguse elfcomm")), "libsframe/sframe*.c"),
    LIBRARIES / "readelf/seeds", sources.readelf,
    flags=words('-DHAVE_CONFIG_H -DLOCALEDIR="" -Ibinutils -Ibfd -Iinclude -Ilibctf'),
    libraries=words("libiberty/libiberty.a -lz"), arguments=words("-a @@"))

STB_IMAGE = Program(
    "stb_image", (f"{LIBRARIES}/stb_image/harness.c",), LIBRARIES / "stb_image/seeds",
    sources.stb_image, flags=("-I.",), libraries=("-lm",))

NLOHMANN_JSON = Program(
    "nlohmann_json", (f"{LIBRARIES}/nlohmann_json/harness.cpp",),
    LIBRARIES / "nlohmann_json/seeds", sources.nlohmann_json, flags=words("-I. -DNDEBUG"))

LIBTPMS = Program(
    "libtpms", (*words("src/tpm2/*.c src/tpm2/crypto/openssl/*.c src/tpm_tpm2_*.c "
                       "src/disabled_interface.c src/tpm_debug.c src/tpm_library.c "
                       "src/tpm_memory.c src/tpm_nvfile.c"), f"{LIBRARIES}/libtpms/harness.c"),
    LIBRARIES / "libtpms/seeds", sources.libtpms,
    library_flags=("-include", f"{LIBRARIES}/libtpms/sections.h", *words(
        "@src/configured-flags -include tpm_library_conf.h -I. -Isrc -Iinclude/libtpms -Isrc/tpm2 "
        "-Isrc/tpm2/crypto -Isrc/tpm2/crypto/openssl -DTPM_LIBTPMS_CALLBACKS -DTPM_NV_DISK "
        "-D_POSIX_ -DTPM_POSIX")),
    plain_files=(LIBRARIES / "libtpms/chip.c", LIBRARIES / "libtpms/tally.c"),
    libraries=("-lcrypto",))

SQLITE3 = Program(
    "sqlite3", ("sqlite3.c", f"{LIBRARIES}/sqlite3/harness.c"), LIBRARIES / "sqlite3/seeds",
    sources.sqlite3, libraries=("-lm",),
    flags=words("-I. -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_TEMP_STORE=3"))

# The seed of its hashes would otherwise come from addresses and the clock.
LUA = Program(
    "lua", (*words("src/l[!u]*.c src/lu[nt]*.c"), f"{LIBRARIES}/lua/harness.c"),
    LIBRARIES / "lua/seeds", sources.lua, flags=words("-Isrc -Dluai_makeseed(L)=0"),
    libraries=("-lm",))

REAL = {x.name: x for x in (JSONCPP, LIBPNG, READELF, STB_IMAGE, NLOHMANN_JSON, LIBTPMS, SQLITE3,
                            LUA)}

XMLLINT = Program(
    "xmllint", tuple(f"{name}.c" for name in words(
        "HTMLparser HTMLtree SAX SAX2 buf c14n catalog chvalid debugXML dict encoding entities "
        "error globals hash legacy list parser parserInternals pattern relaxng schematron threads "
        "tree uri valid xinclude xlink xmlIO xmllint xmlmemory xmlreader xmlregexp xmlsave "
        "xmlschemas xmlschemastypes xmlstring xmlunicode xmlwriter xpath xpointer")),
    LIBRARIES / "xmllint/seeds", sources.xmllint,
    flags=words("-DHAVE_CONFIG_H -D_REENTRANT -I. -Iinclude"), libraries=("-lm",),
    arguments=("@@",))

TIFFINFO = Program(
    "tiffinfo", words("libtiff/tif_[a-v]*.c libtiff/tif_wa*.c libtiff/tif_wr*.c libtiff/tif_zip.c "
                      "tools/tiffinfo.c"),
    Path("seeds"), sources.tiffinfo, flags=words("-DHAVE_CONFIG_H -Iconfig -Ilibtiff -Iport"),
    libraries=words("-lz -lm"), arguments=words("-D @@"))

YAML_CPP = Program(
    "yaml-cpp", words("src/*.cpp util/parse.cpp"), LIBRARIES / "libyaml/seeds", sources.yaml_cpp,
    flags=words("-Iinclude -DNDEBUG"), arguments=())

WITH_MAIN = {x.name: x for x in (READELF, XMLLINT, TIFFINFO, YAML_CPP)}

EMPTY_HARNESS = Program("empty_harness", (f"{NATIVE}/empty_harness.c",))
EMPTY_MAIN = Program("empty_main", (f"{NATIVE}/empty_main.c",), arguments=())


def small_programs(folder: str) -> dict[str, Program]:
    """One to a file. One with a main reads stdin; NAME_lib.c is the shared library of NAME.c."""
    return {file.stem: Program(file.stem, (str(file),),
                               shared_files=tuple(file.parent.glob(f"{file.stem}_lib.c")),
                               arguments=() if "int main(" in file.read_text() else None)
            for file in sorted(ROOT.glob(f"testcases/{folder}/[!.]*.c*"))
            if not file.stem.endswith("_lib")}


CHALLENGES = small_programs("challenges")
PUZZLES = small_programs("puzzles")
