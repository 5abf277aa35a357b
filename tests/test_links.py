"""The manual's links, and the pages that the source names, lead somewhere."""
import re

from support import ROOT

SOURCES = ("*.c", "*.md", ".ci/*", "docs/*.md", "experimental/**/*", "llvm_mode/**/*",
           "packaging/*", "sp_*/**/*", "testcases/*/*.md", "tests/*support.py")


def anchors(page):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w\- ]", "", x.lower()).replace(" ", "-")
            for x in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)}


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text())
    return [link for link, path, anchor in re.findall(r"\]\((([^)#:]*)(?:#([^)]*))?)\)", prose)
            if not (target := page.parent / path if path else page).exists() or
            anchor and anchor not in anchors(target)]


def files():
    return [x for pattern in SOURCES for x in ROOT.glob(pattern)
            if x.is_file() and x.suffix != ".pyc"]


def test_a_missing_page_or_heading_is_noticed(tmp_path):
    (page := tmp_path / "a.md").write_text(
        "# AFL++'s `--net`\n[a](#afls---net) [b](a.md#gone) [c](b.md) [d](https://example.org/x)")
    assert broken_links(page) == ["a.md#gone", "b.md"]


def test_every_relative_link_resolves():
    pages = [x for x in files() if x.suffix == ".md"]
    assert {str(x): links for x in pages if (links := broken_links(x))} == {}


def test_every_page_that_a_file_names_exists():
    assert [(str(file), page) for file in files()
            for page in re.findall(r"\bdocs/[\w-]+\.md", file.read_text("latin-1"))
            if not (ROOT / page).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [x.name for x in ROOT.glob("docs/*.md") if f"(docs/{x.name})" not in readme] == []
