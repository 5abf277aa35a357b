"""Gets the real programs from Debian's packages, and configures each once for all builds."""
import shutil
from pathlib import Path
from typing import Callable

from .shell import Failure, locked, run, say


def installed(path: str, package: str) -> Path:
    """The file that a pattern such as /usr/src/x-*.tar matches."""
    for found in Path("/").glob(path.lstrip("/")):
        return found
    raise Failure(f"{path} is missing: install {package}, or run `make deps-bench`")


def unpack_source_package(package: str, folder: Path, *, patched: bool = True) -> None:
    """`apt-get source` with lists of its own, so that it needs no root and changes no setting."""
    apt = folder.parent / "apt"
    options = [f"-oDir::Etc::SourceList={apt}/sources.list", f"-oDir::Etc::SourceParts={apt}/none",
               f"-oDir::State::Lists={apt}/lists", f"-oDir::Cache={apt}/cache"]
    with locked(apt / "lock"):
        if not list(apt.glob("lists/*Sources*")):
            for name in ("lists/partial", "cache", "none"):
                (apt / name).mkdir(parents=True, exist_ok=True)
            (apt / "sources.list").write_text(source_list())
            run("apt-get", *options, "update")
        run("apt-get", *options, "source", "--download-only", package, cwd=apt)
    run("dpkg-source", "--no-copy", *([] if patched else ["--skip-patches"]), "-x",
        max(apt.glob(f"{package}_*.dsc")), folder)


def source_list() -> str:
    """A deb-src line for the mirror that this system's own release comes from."""
    release = run("sh", "-c", '. /etc/os-release && printf %s "$VERSION_CODENAME"')
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", f"Release: {release}",
                  "Component: main").split()
    if not mirrors:
        raise Failure(f"apt knows no mirror for {release}: run `apt-get update`")
    return f"deb-src {mirrors[0]} {release} main\n"


def rename(file: Path, old: str, new: str) -> None:
    text = file.read_text("latin-1")
    if old not in text:
        raise Failure(f"{file} has no `{old}`: has the package changed?")
    file.write_text(text.replace(old, new, 1), "latin-1")


def jsoncpp(folder: Path) -> None:
    unpack_source_package("libjsoncpp", folder)


def libpng(folder: Path) -> None:
    unpack_source_package("libpng1.6", folder)
    # With console output on, every rejected input would cost a write to stderr.
    lines = (folder / "scripts/pnglibconf.h.prebuilt").read_text().splitlines(keepends=True)
    (folder / "pnglibconf.h").write_text("".join(x for x in lines if "CONSOLE_IO" not in x))


def libtpms(folder: Path) -> None:
    unpack_source_package("libtpms", folder)
    configure_libtpms(folder)


def configure_libtpms(folder: Path) -> None:
    run("autoreconf", "--install", cwd=folder)
    run("./configure", "CC=clang", "--with-openssl", "--with-tpm2", "--without-tpm1",
        "--disable-hardening", "--disable-shared", cwd=folder)
    flags = run("make", "-s", "--eval=flags: ; @echo $(DEFS) $(AM_CFLAGS) $(CFLAGS)", "flags",
                cwd=folder / "src").split()
    (folder / "src/configured-flags").write_text(" ".join(x for x in flags if x.startswith("-D")))


def readelf(folder: Path) -> None:
    folder.mkdir()
    run("tar", "-xf", installed("/usr/src/binutils/binutils-*.tar.xz", "binutils-source"),
        "--strip-components=1", "--exclude=*/testsuite/*/*", "-C", folder)
    for part, goals in (("libiberty", ["libiberty.a"]), ("bfd", ["bfd.h", "bfdver.h"]),
                        ("binutils", ["config.h"])):
        run("./configure", "CC=clang", "CFLAGS=-O1 -fPIC", "--disable-nls", "--disable-libctf",
            "--disable-plugins", "--with-system-zlib", "--without-zstd", "--without-debuginfod",
            "--without-msgpack", f"--cache-file={folder}/config.cache", cwd=folder / part)
        run("make", *goals, cwd=folder / part)


def xmllint(folder: Path) -> None:
    unpack_source_package("libxml2", folder)
    configure_libxml2(folder)


def configure_libxml2(folder: Path) -> None:
    run("autoreconf", "--force", "--install", cwd=folder)
    # An input must not be able to make the program open a connection.
    run("./configure", "CC=clang", *(f"--without-{x}" for x in (
        "http", "ftp", "python", "zlib", "lzma", "icu", "modules", "readline")), cwd=folder)


def configure_tiff(folder: Path, *options: str) -> None:
    run("autoreconf", "--force", "--install", cwd=folder)
    run("./configure", "CC=clang", *(f"--disable-{x}" for x in (
        "jpeg", "old-jpeg", "jbig", "lerc", "lzma", "zstd", "webp", "libdeflate", "cxx")),
        *options, cwd=folder)


def tiffinfo(folder: Path) -> None:
    unpack_source_package("tiff", folder)
    configure_tiff(folder)
    (folder / "seeds").mkdir()
    for sample in folder.glob("test/images/*.tif*"):
        if sample.stat().st_size < 1024:
            shutil.copy(sample, folder / "seeds")


def sqlite3(folder: Path) -> None:
    unpack_source_package("sqlite3", folder)
    run("./configure", "CC=clang", "CFLAGS=-O0", "--disable-tcl", cwd=folder)
    run("make", "sqlite3.c", cwd=folder)


def lua(folder: Path) -> None:
    unpack_source_package("lua5.4", folder)
    (folder / "src/lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH ""\n')
    rename(folder / "src/lmathlib.c", "time(NULL)", "0")  # The seed of math.random.


def yaml_cpp(folder: Path) -> None:
    unpack_source_package("yaml-cpp", folder)


# llvm-cov leaves system headers out, so the header-only libraries are copied.
def stb_image(folder: Path) -> None:
    shutil.copytree(installed("/usr/include/stb", "libstb-dev"), folder / "stb")


def nlohmann_json(folder: Path) -> None:
    shutil.copytree(installed("/usr/include/nlohmann", "nlohmann-json3-dev"), folder / "nlohmann")


def fetch(work: Path, prepare: Callable[[Path], None]) -> Path:
    """Runs one of the functions above unless it has finished before. Returns its folder."""
    folder = work / "sources" / prepare.__name__
    with locked(folder.with_suffix(".lock")):
        if not (folder / ".ready").exists():
            say(f"getting {prepare.__name__}")
            shutil.rmtree(folder, ignore_errors=True)
            prepare(folder)
            (folder / ".ready").touch()
    return folder
