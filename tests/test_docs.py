"""The examples in the manual and in docstrings run, and the manual's links lead somewhere."""

import copy
import doctest
import importlib
import re
import shlex
import tomllib

import matplotlib.pyplot as plt
import pytest
from support import ROOT

from cortexsim.cli import parser
from cortexsim.experiments import Model

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def having(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@having("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    plt.close("all")
    assert "cs" in names


def docstrings_with_examples():
    """Those of analysis, plot and report need a trained map, and are tested with the measures."""
    for path in sorted((ROOT / "cortexsim").rglob("*.py")):
        parts = path.relative_to(ROOT).with_suffix("").parts
        if parts[1] not in ("analysis", "plot", "report") and ">>>" in path.read_text("utf-8"):
            module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
            yield from (found for found in doctest.DocTestFinder().find(module) if found.examples)


@pytest.fixture(scope="module")
def assumed():
    """The names that the reference says its examples assume."""
    names = {}
    exec(blocks(ROOT / "docs" / "reference.md", "python")[0], names)
    return names


@pytest.mark.parametrize("docstring", list(docstrings_with_examples()), ids=lambda it: it.name)
def test_docstring_examples_give_what_they_show(docstring, assumed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    docstring.globs = assumed | {"sim": copy.deepcopy(assumed["sim"])}
    assert not doctest.DocTestRunner(verbose=False).run(docstring).failed


def test_the_contents_list_every_page():
    listed = re.findall(r"\]\((.*?\.md)\)", (ROOT / "docs" / "index.md").read_text("utf-8"))
    assert {*listed, "index.md"} == {page.name for page in (ROOT / "docs").glob("*.md")}


@having("sh")
def test_commands_parse(page):
    for block in blocks(page, "sh"):
        for command in re.findall(r"(?:^|&& |/)cortexsim (.*)", block.replace("\\\n", ""), re.M):
            assert parser().parse_args(shlex.split(command, comments=True)).command


def test_the_documented_defaults_are_the_defaults():
    defaults, events = map(tomllib.loads, blocks(ROOT / "docs" / "models.md", "toml"))
    assert Model(defaults).override({"stimuli": dict.fromkeys(defaults["stimuli"])}) == Model()
    assert len(Model(events).table["events"]) == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{path}#{anchor}"
