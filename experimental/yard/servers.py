"""Network servers from Debian's sources, as they are, and the sandbox that they run in."""
from dataclasses import dataclass, replace
from pathlib import Path

from .programs import NATIVE, Program, words
from .shell import ROOT, Word, run
from .sources import unpack_source_package
from .stateful_programs.mosquitto import LOGIC, SUPPORT

FOLDER = ROOT / "testcases" / "servers"
MARK = "\u241e0".encode()
NOBODY = 65534


@dataclass(frozen=True)
class Server(Program):
    """The state variables are model-labelled from the source, and named as in sp_state.json."""
    endpoint: str = ""
    state: tuple[str, ...] = ()
    shim_arguments: tuple[str, ...] = ()
    survives_lto: bool = True  # If not, it crashes as it starts when afl-clang-lto has built it.

    def under_shim(self, work: Path) -> "Server":
        """Its seeds are the same bytes with no marks."""
        seeds = work / "raw-seeds" / self.name
        seeds.mkdir(parents=True, exist_ok=True)
        for seed in self.seeds.iterdir():
            raw, file = seed.read_bytes().replace(MARK, b""), seeds / seed.name
            if not file.exists() or file.read_bytes() != raw:  # Another trial may be reading it.
                file.write_bytes(raw)
        return replace(self, seeds=seeds, build_name=f"{self.build_name}-shim",
                       plain_files=(NATIVE / "socket_shim.c",),
                       arguments=(*(self.arguments or ()), *self.shim_arguments))

    def sandbox(self) -> list[Word]:
        """Begins a command that has only loopback, is not root, and can write only to its working
        folder, to AFL_TMPDIR and to a copy of the server's files in /srv. It runs as a child."""
        script = ('exec bwrap --unshare-user --unshare-net --unshare-ipc --die-with-parent '
                  f'--uid {NOBODY} --gid {NOBODY} --ro-bind / / --dev /dev --proc /proc '
                  '--ro-bind /proc/sys /proc/sys --size 67108864 --tmpfs /srv --bind "$PWD" "$PWD" '
                  '--bind "$AFL_TMPDIR" "$AFL_TMPDIR" --setenv TMPDIR "$AFL_TMPDIR" '
                  'sh -c \'! [ -d "$0" ] || cp -r "$0/." /srv; chmod -R go-rwx /srv; exec "$@"\' '
                  '"$0" "$@"')
        return ["sh", "-c", script, FOLDER / self.name.partition("-")[0] / "files"]


def mosquitto_broker(folder: Path) -> None:
    unpack_source_package("mosquitto", folder)


def mosquitto_upstream(folder: Path) -> None:
    unpack_source_package("mosquitto", folder, patched=False)


LIGHTTPD_MODULES = words("indexfile access alias redirect dirlisting staticfile")


def lighttpd(folder: Path) -> None:
    unpack_source_package("lighttpd", folder)
    run("cmake", "-S.", "-Bconfigured", "-DWITH_ZLIB=OFF", cwd=folder, env={"CC": "clang"})
    run("make", "lemon", cwd=folder / "configured")
    run(folder / "configured/build/lemon", "-q", "-Tlempar.c", "configparser.y", cwd=folder / "src")
    (folder / "src/plugin-static.h").write_text(
        "".join(f"PLUGIN_INIT(mod_{x})\n" for x in LIGHTTPD_MODULES))


def memcached(folder: Path) -> None:
    unpack_source_package("memcached", folder)
    run("./configure", "CC=clang", "--disable-docs", "--disable-extstore", cwd=folder)


def dnsmasq(folder: Path) -> None:
    unpack_source_package("dnsmasq", folder)


def proftpd(folder: Path) -> None:
    unpack_source_package("proftpd-dfsg", folder)
    run("./configure", "CC=clang", "--disable-auth-pam", "--disable-cap", "--disable-nls",
        "ac_cv_header_idn2_h=no", cwd=folder)
    run("make", "include/buildstamp.h", cwd=folder)
    run("make", "module_glue.o", cwd=folder / "modules")


def in_folder(folder: str, names: str) -> tuple[str, ...]:
    return tuple(f"{folder}{x}.c" for x in words(names))


# The broker has the features of its harness, so that their branches can be compared.
MOSQUITTO = Server(
    "mosquitto", (*LOGIC, *SUPPORT, "src/mux.c", "src/mux_epoll.c"), FOLDER / "mosquitto/seeds",
    mosquitto_broker, words('-I. -Iinclude -Isrc -Ilib -Ideps -DWITH_BROKER -DWITH_EPOLL '
                            '-DVERSION="0"'), words("-ldl -lm"),
    arguments=words("-c /srv/config"), endpoint="tcp:1883", state=("mosquitto.state",))

LIGHTTPD = Server(
    "lighttpd", (*in_folder("src/", (
        "base64 buffer burl log http_header http_kv keyvalue chunk http_chunk fdevent "
        "fdevent_fdnode gw_backend stat_cache http_etag array algo_md5 algo_sha1 algo_splaytree "
        "configfile-glue http-header-glue http_cgi http_date request sock_addr rand fdlog_maint "
        "fdlog sys-setjmp ck server response connections h2 reqpool plugin sock_addr_cache "
        "ls-hpack/lshpack algo_xxhash fdevent_impl http_range network network_write data_config "
        "configfile configparser")), *(f"src/mod_{x}.c" for x in LIGHTTPD_MODULES)),
    FOLDER / "lighttpd/seeds", lighttpd,
    words("-Iconfigured/build -Isrc -DHAVE_CONFIG_H -D_DEFAULT_SOURCE -D_FILE_OFFSET_BITS=64 "
          "-DLIGHTTPD_STATIC"), ("-lpcre2-8",),
    arguments=words("-D -f /srv/config"), endpoint="tcp:8080", state=("request_st.state",),
    survives_lto=False)

# A small hash table and one worker keep start-up short, which the baseline pays in every run.
MEMCACHED = Server(
    "memcached", in_folder("", (
        "memcached hash jenkins_hash murmur3_hash slabs items assoc thread daemon stats_prefix "
        "util cache bipbuffer base64 logger crawler itoa_ljust slab_automove authfile restart "
        "proto_text proto_bin")),
    FOLDER / "memcached/seeds", memcached, words("-I. -DHAVE_CONFIG_H -DNDEBUG"),
    words("-levent -pthread"), arguments=words("-l 127.0.0.1 -t 1 -o hashpower=12"),
    endpoint="tcp:11211", state=("conn.state",))

DNSMASQ = Server(
    "dnsmasq", ("src/*.c",), FOLDER / "dnsmasq/seeds", dnsmasq, ('-DVERSION="0"',),
    arguments=words("-k -C /srv/config"), endpoint="udp:5353")

# With -X the baseline is spared the server's own fork.
PROFTPD = Server(
    "proftpd", (*words("src/[a-eghj-t]*.c src/f[!t]*.c src/inet.c src/[v-x]*.c"),
                *in_folder("lib/", "ccan-json glibc-glob hanson-tpl openbsd-b* pr-syslog "
                                   "pr_fnmatch pwgrent sstrncpy"),
                *in_folder("modules/mod_", "core xfer rlimit auth_unix auth_file auth ls log site "
                                           "delay facts"), "modules/module_glue.c"),
    FOLDER / "proftpd/seeds", proftpd,
    words("-I. -Iinclude -DHAVE_CONFIG_H -DLINUX -fno-strict-aliasing"), ("-lcrypt",),
    arguments=words("-n -q -c /srv/config"), endpoint="tcp:2121",
    state=words("session_t.sf_flags logged_in"), shim_arguments=("-X",))

UNPATCHED_MOSQUITTO = replace(MOSQUITTO, name="mosquitto-unpatched-asan", asan=True,
                              source=mosquitto_upstream)

VAULT = Server("vault", (f"{FOLDER}/vault/vault.c",), FOLDER / "vault/seeds", arguments=("7000",),
               endpoint="tcp:7000")

SERVERS = {x.name: replace(x, build_name=f"{x.name}-server")
           for x in (MOSQUITTO, LIGHTTPD, MEMCACHED, DNSMASQ, PROFTPD)}
