"""The compiler plugin, on every LLVM that it is built for. Targets are linked with
targets/plugin/recorder.c in place of the runtime, which prints what the hooks are told."""
import collections
import fnmatch
import re
import shutil

import pytest

from support import CC, CXX, ROOT, TARGETS, run

SOURCES = TARGETS / "plugin"
VERSIONS = sorted(re.sub(r"\D", "", x.name) for x in ROOT.glob("build/lib/afl-sp-llvm*.so"))
assert VERSIONS, "no plugin is built: run make"
Store = collections.namedtuple("Store", "name value kind line object")
Variable = collections.namedtuple(
    "Variable", "name kind type width file line function switched id scope enumerators "
    "tests constants sizes decides is_depth")


class Compiler:
    def __init__(self, version, recorder, folder):
        self.version, self.recorder, self.folder = version, recorder, folder

    def tool(self, name):
        return run(f"llvm-config-{self.version}", "--bindir").stdout.strip() + "/" + name

    def compile(self, source, *flags, suffix=".o", env=None, status=0):
        source = SOURCES / source
        output = self.folder / (source.stem + suffix)
        driver = [CXX, "-std=c++20"] if source.suffix == ".cpp" else [CC]
        self.said = run(*driver, *flags, "-c", source, "-o", output, status=status, env={
            "AFL_CC": f"clang-{self.version}", "AFL_CXX": f"clang++-{self.version}",
            **(env or {})}).stdout
        return output

    def link(self, *inputs):
        run(f"clang++-{self.version}", *inputs, *self.recorder, "-o", self.folder / "program")
        return Program(self.folder / "program")

    def build(self, source, *flags, env=None):
        return self.link(self.compile(source, *flags, env=env), *flags)

    def ir(self, source, *flags, env=None):
        """Release builds of clang do not verify what a plugin leaves."""
        output = self.compile(source, *flags, "-S", "-emit-llvm", suffix=".ll", env=env)
        run(self.tool("opt"), "-passes=verify", "-disable-output", output)
        return output


class Program:
    def __init__(self, path):
        self.path = path

    def lines(self, mode, text="ab"):
        return run(self.path, mode, text).stdout.splitlines()

    def stores(self, text="ab"):
        return [Store(*x.split()[1:]) for x in self.lines("stores", text) if x.startswith("store ")]

    def values(self, name, text):
        return [int(x.value) for x in self.stores(text) if x.name == name]

    def variables(self):
        return [Variable(*x.split("|")[1:]) for x in self.lines("table") if x.startswith("var")]

    def constants(self):
        return {bytes.fromhex(x.split()[1]) for x in self.lines("table") if x.startswith("const")}

    def edges(self, text):
        return tuple(map(int, self.lines("edges", text)[-1].split()[1:]))


@pytest.fixture(scope="module")
def recorder(tmp_path_factory):
    """Built from source, so that the flags that afl-sp was built with do not matter."""
    output = tmp_path_factory.mktemp("recorder") / "recorder.o"
    run("cc", "-D_GNU_SOURCE", "-I.", "-r", SOURCES / "recorder.c", "sp_engine/state/tables.c",
        "sp_engine/state/evidence.c", "sp_base/alloc.c", "sp_base/fail.c", "sp_base/id_map.c",
        "sp_mutate/tokens.c", "-o", output, cwd=ROOT)
    return [output, "-lz"]


@pytest.fixture(params=VERSIONS)
def compiler(request, recorder, tmp_path):
    return Compiler(request.param, recorder, tmp_path)


def assert_expected_stores(program, source):
    reported = collections.defaultdict(list)
    for store in program.stores():
        reported[int(store.line)].append(f"{store.name}={store.value}")
    wrong = []
    for number, line in enumerate((SOURCES / source).read_text().splitlines(), 1):
        expected = re.search(r"(?://|/\*) expect (.*?)( \*/)?$", line)
        pattern = (expected[1] if expected else "").replace("[", "[[]")
        if not fnmatch.fnmatchcase(" ".join(reported.pop(number, [])), pattern):
            wrong.append(line)
    assert not wrong and not reported


@pytest.mark.parametrize("flags", [
    "-O0", "-O1 -g", "-O2", "-O3", "-O1 -fsanitize=address,undefined", "-O0 -fsanitize=undefined",
    "-O2 -flto -fuse-ld=lld", "-O2 -flto=thin -fuse-ld=lld"])
def test_every_kind_of_c_variable_is_probed(compiler, flags):
    assert_expected_stores(compiler.build("kinds.c", *flags.split()), "kinds.c")


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_every_kind_of_cxx_variable_is_probed(compiler, flags):
    program = compiler.build("kinds.cpp", flags)
    assert_expected_stores(program, "kinds.cpp")
    variables = program.variables()
    assert {x.file for x in variables} == {str(SOURCES / "kinds.cpp")}
    phase, = (x for x in variables if x.name == "Hero.phase")
    assert (phase.type, phase.width, phase.enumerators) == ("Phase", "u8", "Start=0,Play=200,")
    # The lambda's `a` is the variable that it captured.
    assert [x.function for x in variables if x.name == "a"] == ["references"]


def test_the_table_describes_variables_and_sites(compiler):
    program = compiler.build("kinds.c", "-O2")
    table = {x.name: x for x in program.variables()}
    source = (SOURCES / "kinds.c").read_text().splitlines()
    for name, description, declaration in [
            ("small", "parameter int8_t s8 scalars", "int8_t small"),
            ("flag", "parameter _Bool b8 scalars", "bool flag"),
            ("count", "local uint16_t u16 scalars", "uint16_t count"),
            ("calls", "global int s32 scalars", "static int calls"),
            ("wide", "global uint64_t u64 scalars", "uint64_t wide"),
            ("player.lean", "field int s4 fields", "int lean : 4"),
            ("player.mode", "field mode s32 fields", "enum mode mode")]:
        found = table[name]
        assert f"{found.kind} {found.type} {found.width} {found.function}" == description
        assert declaration in source[int(found.line) - 1]
    assert table["player.mode"].enumerators == "IDLE=0,BUSY=5,BROKEN=-1,"
    assert table["point.x"].scope == table["point.y"].scope != table["player.mode"].scope
    assert table["x"].scope == table["y"].scope != table["count"].scope

    kinds = {f"{x.name}={x.value}": x.kind for x in program.stores()}
    for store, kind in {"small=-3": "entry", "count=65535": "constant", "count=0": "step",
                        "small=-6": "update", "own=1": "other", "player.bag.keys=2": "bitwise",
                        "player.level=17": "constant", "player.level=18": "step",
                        "turns=2": "step", "x=2": "indirect"}.items():
        assert kinds[store] == kind, store


def assert_expected_evidence(program, *sources):
    """A comment such as `evidence NAME 2 1 sizes` gives a variable's tests and constants."""
    found = {x.name: f"{x.tests} {x.constants}" + " sizes" * int(x.sizes)
             for x in program.variables()}
    text = "".join((SOURCES / x).read_text() for x in sources)
    expected = dict(re.findall(r"// evidence (\S+) (.*)", text))
    assert expected and {name: found.get(name) for name in expected} == expected


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O1 -fsanitize=address,undefined"])
def test_the_table_counts_tests_and_constants_and_knows_sizes(compiler, flags):
    sources = "evidence.c", "evidence_user.c"
    objects = [compiler.compile(x, *flags.split()) for x in sources]
    assert_expected_evidence(compiler.link(*objects, *flags.split()), "evidence.h", *sources)


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_evidence_is_found_in_cxx(compiler, flags):
    assert_expected_evidence(compiler.build("evidence_cxx.cpp", flags), "evidence_cxx.cpp")


@pytest.mark.parametrize("source", ["unnamed.c", "unnamed_cxx.cpp"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fPIC", "-O1 -fsanitize=address,undefined"])
def test_state_that_no_named_variable_holds_is_probed(compiler, source, flags):
    """A comment such as `values NAME 1 2` gives all that is stored to a variable."""
    compiler.ir(source, *flags.split())
    program = compiler.build(source, *flags.split())
    found = collections.defaultdict(str)
    for store in program.stores():
        if re.search(r"\[\]|\w\((?!\))|^(header\.|be64\()", store.name):
            found[store.name] += " " + store.value
    assert found == dict(re.findall(r"// values (\S+)(.*)", (SOURCES / source).read_text()))
    assert_expected_evidence(program, source)
    for variable in program.variables():
        assert int(variable.is_depth) == variable.name.startswith(("steps(", "depth("))
        assert variable.decides >= variable.is_depth


def test_an_element_of_a_long_array_comes_with_its_address(compiler):
    program = compiler.build("unnamed.c", "-O2")
    stores = [x for x in program.stores() if x.name == "stage[]"]
    assert [x.kind for x in stores] == ["step", "step", "update", "constant", "step"]
    assert [int(x.object, 16) - int(stores[0].object, 16) for x in stores] == [0, 1, 0, 0, 1]
    assert [x.decides for x in program.variables() if x.name == "stage[]"] == ["1"]


def test_a_library_with_a_recursion_links_and_does_not_count_while_dormant(compiler):
    library = compiler.compile("recursion.c", "-O2", "-fPIC")
    run(f"clang-{compiler.version}", "-shared", "-Wl,-z,defs", library,
        "-o", library.with_suffix(".so"))
    blocks = compiler.ir("recursion.c", "-O2").read_text().split("\n\n")
    counting = [x for x in blocks if re.search(r"(load|store) .*@__sp_depth", x)]
    assert counting
    for block in counting:
        label = re.match(r"(\S+):", block)[1]
        assert any(re.search(rf"br i1 \S+, label %{label}, .*!prof", x) for x in blocks)


def test_the_variables_of_our_macros_are_left_out(compiler):
    program = compiler.build("macros.c", "-O0")
    assert [x.name for x in program.variables()] == ["size"]


def test_a_field_comes_with_the_address_of_its_holder(compiler):
    stores = compiler.build("kinds.c", "-O2").stores()
    objects = {f"{x.name}={x.value}": int(x.object, 16) for x in stores}
    player = objects["player.mode=-1"]
    assert objects["player.level=17"] == objects["player.dials[1]=8"] == player != 0
    assert objects["point.y=4"] == player + 4
    assert objects["player.mode=5"] != player
    assert objects["total=7"] == 0


def test_pointers_into_static_data_have_the_same_values_in_every_process(compiler):
    program = compiler.build("kinds.c", "-O2")
    before, after = program.values("walker", "ab")
    assert program.values("walker", "ab") == [before, before + 2] == [before, after]


def test_ids_survive_an_edit_and_a_move(compiler, tmp_path):
    before = {x.name: x.id for x in compiler.build("kinds.c", "-O0").variables()}
    moved = tmp_path / "kinds.c"
    moved.write_text("\n\nint added;\n" + (SOURCES / "kinds.c").read_text())
    assert {x.name: x.id for x in compiler.build(moved, "-O2").variables()} == before


@pytest.mark.parametrize("shared", [False, True])
def test_units_agree_on_their_variables(compiler, shared):
    second = compiler.compile("second_unit.c", "-O2", "-fPIC")
    if shared:
        library = second.with_suffix(".so")
        run(f"clang-{compiler.version}", "-shared", "-Wl,-z,defs", second, "-o", library)
        second = library
    program = compiler.link(compiler.compile("first_unit.c", "-O2"), second, "-rdynamic")
    assert [f"{x.name}={x.value}" for x in program.stores()] == [
        "lamp=40000", "room.door=3", "room.visitors=1", "room.visitors=2", "own=1", "own=1"]
    variables = program.variables()
    assert sorted(x.name for x in variables) == ["lamp", "own", "own", "room.door", "room.visitors"]
    table = {x.name: x for x in variables}
    # Each is stored to in one unit, and declared or switched on only in the other.
    assert (table["lamp"].type, table["lamp"].file) == \
        ("unsigned short", str(SOURCES / "second_unit.c"))
    assert (table["room.door"].switched, table["lamp"].switched) == ("1", "0")


def test_optimised_loops_report_all_but_bulk_data(compiler):
    text = "(()(())((("
    plain = compiler.build("loops.c", "-O0").stores(text)
    optimised = compiler.build("loops.c", "-O2")
    stores = optimised.stores(text)
    assert "run" in optimised.lines("stores", text)
    assert [x.value for x in stores if x.name == "depth"] == "0 1 2 1 2 3 2 1 2 3 4".split()
    assert [x[:4] for x in stores] == [x[:4] for x in plain if x.name != "brighter"]
    # These structs live in registers, and yet can be told apart.
    first_x, second_x, first_y = (x.object for x in stores if x.name.startswith("walker"))
    assert first_x == first_y != second_x


@pytest.mark.parametrize("source, prefix, flags", [
    ("loops.c", "CHECK", "-O2"), ("shape.c", "CHECK", "-O1"),
    ("shape.c", "UBSAN", "-O1 -fsanitize=shift,pointer-overflow -fsanitize-trap=all"),
    ("shape.c", "UBSAN", "-O1 -fsanitize=shift,pointer-overflow")])
def test_the_shape_of_the_code(compiler, source, prefix, flags):
    run(compiler.tool("FileCheck"), SOURCES / source, "--check-prefix", prefix,
        "--dump-input=never", "--implicit-check-not=_marker",
        "--input-file", compiler.ir(source, *flags.split()))


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -D_GLIBCXX_USE_CXX11_ABI=0"])
def test_compares_are_logged_and_their_constants_kept(compiler, flags, tmp_path):
    dictionary = tmp_path / "dictionary"
    program = compiler.build("compares.cpp", *flags.split(),
                             env={"AFL_LLVM_DICT2FILE": str(dictionary)})
    log = program.lines("compares", "0123456789abcdef")
    for line in ["compare 14 33323130 cafef00d", "cases 2 3332 1234 5678 9abc",
                 "check compare 8 3736353433323130 3837363534333231",
                 "compare 38 3736353433323130 3ff8000000000000",
                 "wide 18 6665646362613938:3736353433323130 1122:3344",
                 "bytes 10 0123456789a eleven byte", "bytes 0 0123456789 pointed at",
                 "bytes 11 0123456789abcdef keyword", "bytes 11 0123456 Header:",
                 "bytes 12 0123456789abcdef needle", "bytes * 012345* object",
                 "check bytes 0 012345678 6789abcde"]:
        assert fnmatch.filter(log, line), line
    assert "bytes 10 0123 RI" in log or "compare 14 33323130 46004952" in log
    if flags != "-O0":
        assert not fnmatch.filter(log, "compare * 30[89]"), "the loop's counter was logged"
    assert program.constants() >= {b"\x0d\xf0\xfe\xca", b"\x78\x56", b"RI\0F", b"eleven byte",
                                   b"keyword", b"Header:", b"needle", b"object", b"homemade"}
    assert {'"RI\\x00F"', '"keyword"'} <= set(dictionary.read_text().splitlines())
    assert [x.split()[0] for x in program.lines("edges", "0123456789abcdef")] == ["edges"]


def test_an_unwritable_dictionary_is_an_error(compiler, tmp_path):
    compiler.compile("branches.c", env={"AFL_LLVM_DICT2FILE": str(tmp_path)}, status=1)
    assert "Set AFL_LLVM_DICT2FILE to a writable" in compiler.said


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O1 -fsanitize=undefined"])
def test_each_path_has_its_own_counters_and_they_saturate(compiler, flags):
    program = compiler.build("branches.c", *flags.split())
    assert len({tuple(map(bool, program.edges(letter))) for letter in "abcdefgh"}) == 8
    assert max(program.edges("100")) in (99, 100)
    assert program.edges("257") == program.edges("513") and 255 in program.edges("257")


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O1 -fsanitize=address,undefined",
                                   "-O2 -flto -fuse-ld=lld"])
def test_a_condition_foretells_which_side_of_its_branch_is_taken(compiler, flags):
    program = compiler.build("conditions.c", *flags.split())
    seen = collections.defaultdict(set)
    for value in range(-4, 9):
        for line in program.lines("conditions", value):
            if line.startswith("condition "):
                _, name, number, outcome, sides = line.split()
                seen[name.removeprefix("settings."), number].add(outcome + sides)
    assert all(pairs in ({"00", "11"}, {"01", "10"}) for pairs in seen.values()), seen
    assert sorted(name for name, _ in seen) == sorted(
        "equal unequal below swapped negated expected above masked narrow cut wide flag global "
        "nested choice choice choice".split())


def test_edges_alone_leaves_out_the_rest(compiler):
    text = compiler.ir("branches.c", "-O2", env={"AFL_SP_INSTRUMENT": "edges"}).read_text()
    assert "@__sp_edges" in text and "@__sp_store" not in text and "@__sp_compare" not in text


@pytest.mark.parametrize("flags", ["-O0 -fsanitize=address", "-O2 -g"])
def test_awkward_constructs_still_work(compiler, flags):
    compiler.ir("cxx20/awkward.cpp", *flags.split())
    program = compiler.build("cxx20/awkward.cpp", *flags.split())
    for mode in "edges", "stores", "compares":
        assert "result 4 5 2 7 15 13 6 7" in program.lines(mode, "abc")
    assert program.values("stage", "abc") == [1, 2, 4]
    assert program.values("Owner.references", "abc") == [1]


@pytest.mark.parametrize("sanitizer", ["memory", "thread"])
def test_sanitizers_do_not_check_our_accesses(compiler, sanitizer):
    text = compiler.ir("shape.c", "-O1", f"-fsanitize={sanitizer}").read_text()
    plain = run(f"clang-{compiler.version}", "-O1", f"-fsanitize={sanitizer}", "-S", "-emit-llvm",
                "-fno-inline", SOURCES / "shape.c", "-o", "-").stdout
    check = r"call void @__(?:msan_warning|tsan_write)"
    assert len(re.findall(check, text)) == len(re.findall(check, plain)) > 0


def test_bitcode_is_instrumented_once(compiler, tmp_path):
    bitcode = compiler.compile("kinds.c", "-O2", "-emit-llvm", suffix=".bc")
    once = compiler.link(bitcode).edges("ab")
    program = compiler.link(compiler.compile(shutil.copy(bitcode, tmp_path / "again.bc"), "-O2"))
    assert_expected_stores(program, "kinds.c")
    assert program.edges("ab") == once


@pytest.mark.parametrize("flags, lines, variables", [
    ("-g0", False, False), ("-gline-tables-only", True, False), ("-g", True, True)])
def test_only_the_debug_information_asked_for_is_left(compiler, flags, lines, variables):
    text = compiler.ir("kinds.c", "-O2", flags).read_text()
    assert "@__sp_store(" in text
    assert ("!DILocation(" in text, "!DILocalVariable(" in text) == (lines, variables)


@pytest.mark.parametrize("setting, entry, probed", [
    ("ALLOWLIST", "fun:look_up", {"letter"}),
    ("DENYLIST", "fun:*_up", {"value", "result", "rounds"}),
    ("DENYLIST", "src:plugin/branches.c", set()), ("ALLOWLIST", "src:other.c", set())])
def test_lists_hold_despite_inlining(compiler, tmp_path, setting, entry, probed):
    (tmp_path / "list").write_text(entry)
    program = compiler.build("branches.c", "-O2", env={f"AFL_LLVM_{setting}": f"{tmp_path}/list"})
    assert {x.name for x in program.variables()} == probed
    assert (program.edges("a") != program.edges("b")) == ("letter" in probed)
    assert (program.edges("f") != program.edges("e")) == ("value" in probed)


def test_the_fields_of_a_va_list_are_no_variables(compiler, tmp_path):
    (tmp_path / "list.c").write_text("""#include <stdarg.h>
        int first(int count, ...) {
            va_list rest;
            va_start(rest, count);
            int found = va_arg(rest, int);
            va_end(rest);
            return found;
        }
        void subject(const char *text) { first(1, *text); }\n""")
    names = {x.name for x in compiler.build(tmp_path / "list.c", "-O0").variables()}
    assert {"count", "found"} <= names and not [x for x in names if "va_list" in x]
