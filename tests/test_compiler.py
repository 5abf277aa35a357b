"""afl-sp-cc as a compiler: its modes, its inputs, its settings and its refusals."""
import os
import pty
import re
import shutil
import signal
import subprocess

import pytest

from support import CC, CXX, ROOT, TARGETS, environment, fuzz, make_seeds, run, saved

HERE = TARGETS / "wrapper"
PROJECT = HERE / "project"
MAJORS = sorted(re.findall(r"\d+", p.name)[0] for p in (ROOT / "build/lib").glob("afl-sp-llvm*.so"))
SIGNATURES = rb"##SIG_AFL_(PERSISTENT|DEFER_FORKSRV)##\0"
EMPTY_MAIN = "int main(void) { return 0; }\n"


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.c").write_text(EMPTY_MAIN)


@pytest.fixture(params=MAJORS)
def clang(request):
    """Runs a test with each LLVM that there is a plugin for."""
    return {"AFL_CC": f"clang-{request.param}"}


def symbols(path, *flags):
    return run("nm", *flags, path).stdout


def has_runtime(path):
    return re.search(r" [Tt] __sp_register_unit$", symbols(path), re.M) is not None


def is_instrumented(path):
    return "sp_edges" in run("readelf", "-SW", path).stdout


def finds_the_bug(folder, program, env=None):
    done = fuzz(folder, program, executions=300_000, seeds=[b"((a"],
                env={"AFL_BENCH_UNTIL_CRASH": "1", **(env or {})})
    return bool(saved(done.instance, "crashes"))


def test_each_installed_llvm_has_a_plugin():
    assert set(MAJORS) >= {major
                           for major in ("14", "19", "22") if shutil.which(f"llvm-config-{major}")}


@pytest.mark.parametrize("question", ["--version", "-dumpversion", "-dumpmachine", "-v",
                                      "-print-prog-name=ld", "-print-resource-dir"])
def test_questions_get_clangs_answer(question):
    ours, plain = (subprocess.run([compiler, question], env=environment({"AFL_CC": "clang"}),
                                  capture_output=True, check=True).stdout
                   for compiler in (CC, shutil.which("clang")))
    assert ours == plain


@pytest.mark.parametrize("flags", ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-MD", "-r",
                                   "-shared", "-c -fsanitize=fuzzer-no-link",
                                   "-c -fsanitize=fuzzer -fsanitize-coverage=trace-pc-guard"])
def test_no_mode_draws_a_warning(flags):
    assert run(CC, "-Werror", "-Weverything", *flags.split(), "main.c", "-o", "out").stdout == ""


@pytest.mark.parametrize("arguments", ["-o main.c", "-I main.c -D main.c", "main.c -o"])
def test_option_values_are_not_inputs(arguments):
    output = run(CC, *arguments.split(), status=1).stdout
    assert "no input files" in output or "is missing" in output
    assert "libafl" not in output


def test_standard_input_with_a_language():
    run(CC, "-Werror", "-xc", "-", "-o", "program", input=EMPTY_MAIN)
    assert has_runtime("program") and is_instrumented("program")
    run("./program")


def test_inputs_after_two_dashes():
    run(CC, "-Werror", "-o", "program", "--", "main.c")
    assert has_runtime("program") and is_instrumented("program")


@pytest.mark.parametrize("name, flags", [("a.s", []), ("a.S", []),
                                         ("a.txt", ["-x", "assembler-with-cpp"])])
def test_assembler(tmp_path, name, flags):
    (tmp_path / name).write_text('.data\n.globl answer\nanswer: .long 42\n')
    assert run(CC, "-Werror", "-c", *flags, name, "-o", "a.o").stdout == ""
    assert "answer" in symbols("a.o")


def test_preprocessing_other_text_adds_nothing_to_it(tmp_path):
    (tmp_path / "script.in").write_text("#ifdef __AFL_LOOP\nkept\n#endif\n")
    assert run(CC, "-E", "-P", "-x", "c", "script.in").stdout.split() == ["kept"]
    assert run(CC, "-E", "-P", "-", input="__AFL_COMPILER").stdout.split() == ["1"]
    assert run(CC, "-E", "-P", "main.c").stdout.strip() == EMPTY_MAIN.strip()


def test_nor_does_preprocessing_a_probe_of_configure(tmp_path):
    """gnulib takes every word of the output for a compiler flag."""
    (tmp_path / "conftest.c").write_text("#if __GNUC__\n-Wno-undef\n#endif\n")
    lines = run(CC, "-E", "conftest.c").stdout.splitlines()
    assert " ".join(x for x in lines if "#" not in x).split() == ["-Wno-undef"]


@pytest.mark.parametrize("flags", [[], ["-P"]])
def test_preprocessed_source_can_be_compiled(flags):
    run(CC, "-E", *flags, HERE / "afl_macros.c", "-o", "echo.i")
    run(CC, "echo.i", "-o", "echo")
    assert is_instrumented("echo") and run("./echo", input="hello").stdout == "hello"


def test_precompiled_header(tmp_path, clang):
    (tmp_path / "all.h").write_text("static inline void mark(int x) { IJON_SET(x); }\n")
    (tmp_path / "main.c").write_text("int main(void) { mark(1); IJON_MAX(1); }\n")
    run(CC, "-Werror", "-include", "all.h", "main.c", env=clang)
    run(CC, "-Werror", "all.h", "-o", "all.h.gch", env=clang)
    assert '"-include-pch"' in run(CC, "-###", "-include", "all.h", "main.c", env=clang).stdout
    assert run(CC, "-Werror", "-include", "all.h", "main.c", env=clang).stdout == ""


def test_cxx20_module(tmp_path):
    (tmp_path / "m.cppm").write_text("module;\n#include <stddef.h>\nexport module m;\n"
                                     "export size_t one() { return 1; }\n")
    run(CXX, "-std=c++20", "-Werror", "--precompile", "m.cppm", "-o", "m.pcm",
        env={"AFL_CC": f"clang-{MAJORS[-1]}"})


@pytest.mark.parametrize("compiler, language, standard", [
    (CC, "c", "c89"), (CC, "c", "gnu2x"), (CXX, "c++", "c++98"), (CXX, "c++", "c++20")])
def test_afl_macros_in_each_dialect(clang, compiler, language, standard):
    run(compiler, "-x", language, f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror",
        "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", HERE / "afl_macros.c",
        "-o", "echo", env=clang)
    assert run("./echo", input="hello").stdout == "hello"
    with open("echo", "rb") as program:
        assert len(set(re.findall(SIGNATURES, program.read()))) == 2


def test_a_plain_program_has_no_signature(tmp_path):
    run(CC, "-g3", "-fsanitize=fuzzer", "main.c", "-o", "program")
    assert not re.search(SIGNATURES, (tmp_path / "program").read_bytes())


def test_response_files(tmp_path):
    shutil.copy(PROJECT / "count.c", "with space.c")
    (tmp_path / "outer").write_bytes(f"@inner\r\n'with space.c' -I{PROJECT}".encode("utf-16"))
    (tmp_path / "inner").write_text('-Werror "-c" -o count\\ 1.o\n')
    run(CC, "@outer")
    # More than a command line can hold.
    padding = f"-Wl,-L/{'x/' * 500} " * (os.sysconf("SC_ARG_MAX") // 1000)
    (tmp_path / "link").write_text(f'{padding} -fsanitize=fuzzer "count 1.o" {PROJECT}/harness.cc')
    run(CXX, "@link", "-o", "harness")
    assert finds_the_bug(tmp_path, "./harness")


def test_a_response_file_that_names_itself(tmp_path):
    (tmp_path / "loop").write_text("@loop @loop")
    assert "does not name itself" in run(CC, "@loop", status=1).stdout


@pytest.mark.parametrize("flags", ["-r", "-Wl,-r -nostdlib -no-pie"])
def test_partial_link(tmp_path, flags):
    run(CC, *flags.split(), PROJECT / "count.c", PROJECT / "harness.cc", "-o", "both.o")
    assert not has_runtime("both.o")
    run(CC, "-fsanitize=fuzzer", "both.o", "-o", "harness")
    assert finds_the_bug(tmp_path, "./harness")


@pytest.mark.parametrize("flags", ["-static", "-static-pie", "-flto", "-flto=thin",
                                   "-flto -fuse-ld=lld", "-flto=thin -fuse-ld=lld",
                                   "-fuse-ld=gold", "-O0 -no-pie", "-s -Wl,--gc-sections"])
def test_ways_of_linking(tmp_path, clang, flags):
    """The harness lies in an archive, as it does in many builds."""
    run(CC, "-c", *[flag for flag in flags.split() if flag.startswith(("-flto", "-O"))],
        PROJECT / "count.c", PROJECT / "harness.cc", env=clang)
    run(clang["AFL_CC"].replace("clang", "llvm-ar"), "rcs", "all.a", "count.o", "harness.o")
    run(CC, "-Werror", "-fsanitize=fuzzer", *flags.split(), "all.a", "-o", "harness", env=clang)
    assert finds_the_bug(tmp_path, "./harness")


def test_naming_the_runtime_does_not_link_it_twice():
    run(CC, "main.c", "/usr/lib/afl/afl-compiler-rt.o", "-o", "program")
    assert has_runtime("program")


def test_a_program_without_libc(tmp_path):
    (tmp_path / "bare.c").write_text("void _start(void) { __builtin_trap(); }\n")
    run(CC, "-nostdlib", "-static", "bare.c", "-o", "bare")
    assert not has_runtime("bare")


def build_library(*flags, env=None, status=0):
    return run(CC, "-shared", PROJECT / "count.c", "-Wl,-z,defs", "-o", "libcount.so",
               f"-Wl,--version-script={PROJECT}/count.map", *flags, env=env, status=status)


@pytest.mark.parametrize("flags", ["-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld -flto",
                                   "-fvisibility=hidden -Wl,--exclude-libs,ALL"])
def test_a_plugin_counts_with_no_preloading(tmp_path, flags):
    build_library()
    assert not has_runtime("libcount.so")
    run(CC, *flags.split(), PROJECT / "host.c", "-o", "host")
    done = fuzz(tmp_path, "./host", executions=300, seeds=[b"((a"],
                env={"PLUGIN": "./libcount.so"})
    assert (done.instance / "ijon_max/7").exists()
    # The host takes the same path whatever the input.
    assert len(saved(done.instance, "queue")) > 3


def test_a_library_runs_in_a_plain_host():
    build_library()
    run("cc", PROJECT / "host.c", "-o", "host")
    assert run("./host", input="(()", env={"PLUGIN": "./libcount.so"}).stdout == "depth 2\n"


def test_z_defs_is_overruled_only_for_a_sanitizer(tmp_path):
    (tmp_path / "gap.c").write_text("int missing(void); int call(void) { return missing(); }\n")
    assert "missing" in build_library("gap.c", status=1).stdout
    for linker in ("bfd", "gold", "lld"):
        build_library(f"-fuse-ld={linker}", "-z", "defs", "-Wl,--no-undefined",
                      env={"AFL_USE_ASAN": "1"})


@pytest.mark.parametrize("variable, fault, status, report", [
    ("AFL_USE_ASAN", "address", 1, "heap-buffer-overflow"),
    ("AFL_USE_MSAN", "memory", None, "use-of-uninitialized-value"),
    ("AFL_USE_UBSAN", "undefined", None, ""),
    ("AFL_USE_LSAN", "leak", 23, "detected memory leaks"),
    ("AFL_USE_TSAN", "thread", 66, "data race"),
    ("AFL_USE_CFISAN", "cfi", None, ""),
])
def test_sanitizer_switches(clang, variable, fault, status, report):
    run(CC, "-O1", HERE / "faults.c", "-o", "faults", env={**clang, variable: "1"})
    assert is_instrumented("faults")
    # Older sanitizers cannot start under the address randomisation of newer kernels.
    start = ["setarch", "-R", "./faults"]
    quick = {f"{name}_OPTIONS": "symbolize=0" for name in ("ASAN", "MSAN", "LSAN", "TSAN")}
    run(*start, env=quick)
    done = run(*start, fault, status=status, env=quick)
    assert done.returncode and report in done.stdout
    assert report or done.returncode in (-signal.SIGILL, -signal.SIGTRAP)


def macros(*flags, **env):
    return run(CC, "-E", "-dM", *flags, "main.c", env=env).stdout


def test_settings_reach_the_compiler():
    assert "__OPTIMIZE__" in macros() and "__PIE__" not in macros()
    assert "__OPTIMIZE__" not in macros("-O0") + macros(AFL_DONT_OPTIMIZE="1")
    assert "__OPTIMIZE_SIZE__" in macros(AFL_OPT_LEVEL="s")
    assert "_FORTIFY_SOURCE 2" in macros(AFL_HARDEN="1") and "__SSP_ALL__" in macros(AFL_HARDEN="0")
    assert "__SSP_ALL__" not in macros(AFL_HARDEN="")
    assert "_FORTIFY_SOURCE" not in macros("-D_FORTIFY_SOURCE=2", AFL_USE_ASAN="1")
    assert "__AFL" not in macros(AFL_NOOPT="1") + macros("--afl-noopt")
    assert all(f"{name} 1\n" in macros("--afl-llvm") for name in (
        "__AFL_COMPILER", "__AFL_HAVE_MANUAL_CONTROL", "FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"))
    shown = run(CC, "-c", "main.c", env={"AFL_NO_BUILTIN": "1", "AFL_DEBUG": "1"}).stdout
    assert "-fno-builtin-strcmp" in shown


@pytest.mark.parametrize("flags, lines, variables", [
    ("", True, False), ("-g", True, True), ("-g -g0", False, False), ("-gdwarf-4", True, True),
    ("-g -gline-tables-only", True, False)])
def test_debug_information_is_what_was_asked_for(clang, flags, lines, variables):
    run(CC, "-O0", "-c", *flags.split(), PROJECT / "count.c", env=clang)
    assert (".debug_line" in run("readelf", "-SW", "count.o").stdout) == lines
    assert ("DW_TAG_variable" in run("readelf", "-wi", "count.o").stdout) == variables


def test_variants_are_noted_only_on_a_terminal():
    env = {"AFL_LLVM_CMPLOG": "1", "AFL_LLVM_LAF_ALL": "1"}
    assert run(CC, "-c", "main.c", env=env).stdout == ""
    screen, terminal = pty.openpty()
    for more in ({"AFL_QUIET": "1"}, {}):
        subprocess.run([CC, "-c", "main.c"], env=environment({**env, **more}), stderr=terminal,
                       check=True)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        text = shown.readline().decode()
        with pytest.raises(OSError):
            shown.readline()
    assert all(name in text for name in env)


@pytest.mark.parametrize("env, cause", [
    ({"AFL_USE_ASAN": "1", "AFL_USE_MSAN": "1"}, "cannot be used together"),
    ({"AFL_USE_ASAN": "1", "AFL_HARDEN": "1"}, "cannot be used together"),
    ({"AFL_CC": "gcc"}, "is not clang"),
    ({"AFL_CC": "no-such-compiler"}, "not a program"),
    ({"AFL_CC": str(ROOT / "afl-clang-fast")}, "this wrapper itself"),
    ({"PATH": "/nonexistent"}, "Install clang"),
    ({"AFL_OPT_LEVEL": "high"}, "AFL_OPT_LEVEL is 'high'"),
    ({"AFL_LLVM_ALLOWLIST": "absent"}, "give an absolute path"),
    ({"AFL_LLVM_WHITELIST": "a", "AFL_GCC_DENYLIST": "b"}, "not both"),
])
def test_refusals_go_to_stderr(env, cause):
    done = subprocess.run([CC, "-c", "main.c"], env=environment(env), capture_output=True,
                          text=True)
    assert (done.returncode, done.stdout) == (1, "") and cause in done.stderr


@pytest.mark.parametrize("name", ["afl-cc", "afl-c++", "afl-clang", "afl-clang++", "afl-clang-fast",
                                  "afl-clang-fast++", "afl-clang-lto", "afl-clang-lto++", "afl-gcc",
                                  "afl-g++", "afl-gcc-fast", "afl-g++-fast"])
def test_afls_names(name):
    plan = run(name, "-###", "main.c", env={"PATH": f"{ROOT}:{os.environ['PATH']}"}).stdout
    assert "afl-sp-llvm" in plan and ("-lstdc++" in plan) == ("++" in name)


def test_files_are_found_in_a_flat_folder_or_through_afl_path(tmp_path):
    shutil.copy(CC, "afl-clang-fast")
    assert "AFL_PATH" in run("./afl-clang-fast", "main.c", status=1).stdout
    run("./afl-clang-fast", "main.c", env={"AFL_PATH": str(ROOT)})
    flat = tmp_path / "flat, with space"
    shutil.copytree(ROOT / "build/lib", flat)
    shutil.move("afl-clang-fast", flat)
    run(flat / "afl-clang-fast", "main.c", env={"AFL_PATH": "/usr/lib/afl"})
    assert has_runtime("a.out")


def test_a_harness_is_built_and_fuzzed_in_oss_fuzzs_layout(tmp_path):
    run("make", "-C", ROOT, "flat")
    shutil.copytree(ROOT / "build/flat", tmp_path, symlinks=True, dirs_exist_ok=True)
    shutil.copy("libAFLDriver.a", "libFuzzingEngine.a")
    run("./afl-clang-fast", "-fsanitize=fuzzer-no-link", "-c", TARGETS / "front" / "gate.c")
    run("./afl-clang-fast++", "gate.o", "libFuzzingEngine.a", "-o", "gate")
    done = run("./afl-fuzz", "-i", make_seeds(tmp_path), "-o", "out", "-E", 100, "./gate")
    assert "persistent" in done.stdout and "All set and ready to roll" in done.stdout


def watched_parts(env):
    """The functions of parts.c whose branch shows in the coverage."""
    run(CC, "-O0", HERE / "parts.c", "-o", "parts", env=env)

    def edges(argument):
        run(ROOT / "afl-showmap", "-q", "-o", "map", "--", "./parts", argument, status=None)
        with open("map") as lines:
            return lines.read()
    return "".join(part for part in "abq" if edges(f"{part}y") != edges(f"{part}n"))


def test_no_sanitize_coverage(clang):
    assert watched_parts(clang) == "ab"


@pytest.mark.parametrize("variable, content, watched", [
    ("AFL_LLVM_ALLOWLIST", b"fun: part_alpha # the parser\n", "a"),
    ("AFL_LLVM_INSTRUMENT_FILE", b"\xef\xbb\xbf_beta\r\n\r\n other.c", "b"),
    ("AFL_GCC_ALLOWLIST", b"source:wrapper/p*.c\r", "ab"),
    ("AFL_LLVM_DENYLIST", "function:\u00a0*alpha\r\n".encode("utf-16"), "b"),
    ("AFL_LLVM_BLOCKLIST", b"parts.c", ""),
    ("AFL_LLVM_ALLOWLIST", b"# nothing yet\n", "ab"),
])
def test_lists(tmp_path, variable, content, watched):
    (tmp_path / "list").write_bytes(content)
    assert watched_parts({variable: "list"}) == watched


@pytest.mark.parametrize("entry", ["fun: io::Reader::skip", "Reader::s*", "_ZN2io6Reader4skip*"])
def test_a_list_may_name_a_method(tmp_path, entry):
    (tmp_path / "list").write_text(entry)
    (tmp_path / "reader.cc").write_text(
        "namespace io { struct Reader { int skip(int, char), take(); }; }\n"
        "int io::Reader::skip(int, char) { return 1; }\n"
        "int io::Reader::take() { return 2; }\n"
        "int main(int argc, char **) { io::Reader r; argc > 1 ? r.skip(0, 0) : r.take(); }\n")
    run(CXX, "-O0", "reader.cc", env={"AFL_LLVM_ALLOWLIST": "list"})
    skipping, taking = (run(ROOT / "afl-showmap", "-q", "-o-", "./a.out", *more).stdout
                        for more in (["skip"], []))
    assert skipping.startswith("00000") and not taking.startswith("00000")


@pytest.mark.parametrize("line, cause", [("type:a", "unknown prefix"), ("fun:", "no pattern"),
                                         ("A::b:c", "unknown prefix"), ('"a.c"', "quotes"),
                                         ("a\0b", "NUL")])
def test_a_mistake_in_a_list_is_placed(tmp_path, line, cause):
    (tmp_path / "list.txt").write_text(f"# mine\r\nmain\r\n{line}\r\n")
    output = run(CC, "-c", "main.c", env={"AFL_LLVM_DENYLIST": "list.txt"}, status=1).stdout
    assert "list.txt" in output and "line 3" in output and cause in output
