"""afl-sp-report's coverage, blockers and annotated source, and which files it takes for source."""
import os
import re
import shutil

import pytest

from report_support import REPORT, Page
from support import ROOT, TARGETS, build, fuzz, run

PARCEL = (TARGETS / "report" / "parcel.c").read_text()


def line_of(text):
    return PARCEL[:PARCEL.index(text)].count("\n") + 1


def campaign(folder, name, text):
    source = folder / "src" / name
    source.parent.mkdir(exist_ok=True)
    source.write_text(text)
    return source, fuzz(folder, build(folder, source), executions=20_000).instance


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return campaign(tmp_path_factory.mktemp("parcel"), "parcel.c", PARCEL)


@pytest.fixture
def parcel(built):
    """The source's path and the instance. A test may do as it likes with the source."""
    built[0].unlink(missing_ok=True)
    built[0].write_text(PARCEL)
    return built


def shaded(page, shade):
    return "".join(re.findall(f'<span class="{shade}">(.*?)</span>', page.html, re.S))


def test_the_summary_ends_in_coverage_and_blockers(parcel):
    source, instance = parcel
    text = run(REPORT, instance).stdout
    assert re.findall("== (.*) ==", text)[-2:] == ["Coverage", "Blockers"]
    assert "in 1 of 3 functions" in text and str(source.parent) not in text
    assert f"== Blockers ==\nparcel.c:{line_of('if (parser.unpacks)')}  in LLVMFuzzer" in text


def test_coverage_is_listed_by_function(parcel):
    text = run(REPORT, "--coverage", parcel[1]).stdout
    assert re.search(rf"\n +unpack +{line_of('void unpack')} +0 +(\d+) +\1 +0%", text)
    assert re.search(r"\n +LLVMFuzzerTestOneInput +\d+ +[1-9]\d* +\d+ +1 +\d+%", text)


def test_a_blocker_quotes_its_line_if_the_source_is_at_hand(parcel):
    source, instance = parcel
    text = run(REPORT, "--blockers", instance).stdout
    assert re.search(r"source +if \(parser.unpacks\)\n +never ran +unpack.*\n +test +.*unpacks",
                     text)
    assert re.search("behind it +unpack", text) and "likely cure" in text
    assert re.search(r"Never called ==\n.*\nparser_reset +parcel.c:", text, re.S)
    source.unlink()
    unquoted = re.sub("  (source|never ran)  .*\n", "", text)
    assert run(REPORT, "--blockers", instance).stdout == unquoted


def test_genhtml_reads_the_tracefile(parcel, tmp_path):
    source, instance = parcel
    run(REPORT, "--lcov", tmp_path / "info", instance)
    info = (tmp_path / "info").read_text()
    lines = {int(a): int(b) for a, b in re.findall(r"\nDA:(\d+),(\d+)", info)}
    assert lines[line_of("Always runs")] > 0 and lines[line_of("Never runs")] == 0
    ran = sum(x > 0 for x in lines.values())
    for record in (f"SF:{source}", "FNDA:0,unpack", "FNF:3", "FNH:1", f"LF:{len(lines)}",
                   f"LH:{ran}"):
        assert f"\n{record}\n" in info
    said = run("genhtml", "-o", tmp_path / "html", tmp_path / "info").stdout
    assert f"({ran} of {len(lines)} lines)" in said and "(1 of 3 functions)" in said


def test_overloads_stay_apart_in_the_tracefile(tmp_path):
    _, instance = campaign(tmp_path, "overloads.cpp", """volatile int sink;
        void put(int a, int b) { sink = a + b; }
        void put(char a, char b) { sink = a - b; }
        extern "C" int LLVMFuzzerTestOneInput(const char *, unsigned long size) {
            put(int(size), 1);
            return 0;
        }\n""")
    run(REPORT, "--lcov", tmp_path / "info", instance)
    assert "(2 of 3 functions)" in run("genhtml", "-o", tmp_path / "html", tmp_path / "info").stdout


@pytest.mark.parametrize("flags", [["--lcov", "info"], ["--blockers"], ["--coverage"]])
def test_a_folder_without_coverage_is_an_error(tmp_path, flags):
    said = run(REPORT, *flags, ROOT / "tests/formats/1", cwd=tmp_path, status=1).stdout
    assert "holds no coverage" in said and "afl-sp-cc" in said and not os.listdir(tmp_path)


def test_the_page_shades_the_source_and_keeps_it_text(parcel):
    page = Page(parcel[1])
    assert "Always runs" in shaded(page, "ran") and "Always runs" not in shaded(page, "missed")
    assert "Never runs" in shaded(page, "missed")
    assert "if (parser.unpacks)" in shaded(page, "marked")
    assert "</pre><script>&amp;" in page.text and "script" not in dict(page.elements)


def test_source_in_another_encoding_and_with_other_line_ends_is_shown(parcel):
    source, instance = parcel
    source.write_text(PARCEL.replace("Never", "N\xe9v\x1br"), "latin-1", newline="\r\n")
    assert "N?v?r runs. */\n" in shaded(Page(instance), "missed")


@pytest.mark.parametrize("text", [PARCEL[:400], "\n" + PARCEL, ""], ids=["cut", "moved", "empty"])
def test_source_that_has_changed_is_not_shown(parcel, text):
    source, instance = parcel
    source.write_text(text)
    page = Page(instance)
    assert "has changed since the build" in page.text and "struct parser" not in page.text


def test_source_that_has_moved_is_found(parcel, tmp_path):
    source, instance = parcel
    (tmp_path / "src").mkdir()
    (tmp_path / "parcel.c").write_text(PARCEL.replace("Never runs", "A namesake"))
    assert "Never runs" not in Page(instance, "--source", tmp_path / "src").text
    shutil.move(source, tmp_path / "src")
    assert "--source" in Page(instance).text
    assert "Never runs" in Page(instance, "--source", tmp_path).text


def test_a_file_that_is_no_source_is_never_shown(parcel, tmp_path):
    secret = tmp_path / "passwords"
    secret.write_text("hunter2\n" * 100)
    _, naming = campaign(tmp_path, "naming.c", f'#line 1 "{secret}"\n{PARCEL}')
    source, linking = parcel
    source.unlink()
    source.symlink_to(secret)
    for instance in (naming, linking):
        page = Page(instance, "--all")
        assert "does not end like" in page.text
        assert "hunter2" not in page.text + run(REPORT, "--blockers", instance).stdout


def make_huge(path):
    path.write_text(PARCEL + "\n" * (32 << 20))


@pytest.mark.parametrize("make", [os.mkfifo, make_huge])
def test_source_must_be_a_regular_file_of_bounded_size(parcel, make):
    source, instance = parcel
    source.unlink()
    make(source)
    assert "not a readable text file" in Page(instance).text


def test_a_large_source_is_left_out_of_the_page_unless_all_is_wanted(parcel):
    source, instance = parcel
    source.write_text(PARCEL + "/* The last words. */\n" * 200_000)
    assert "last words" not in Page(instance).text
    assert "last words" in run(REPORT, "--html", "--all", instance).stdout
