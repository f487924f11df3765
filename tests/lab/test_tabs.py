"""Links, guided experiments, and how long the page of a closed tab is kept."""

import pytest

from cortexsim.lab import Bench, address, guide, tabs
from cortexsim.lab.page import Page


def small_page():
    return Page(Bench("grid:3x3"))


@pytest.mark.parametrize("name", guide.EXERCISES)
def test_each_experiment_starts_with_its_settings(name):
    page = small_page()
    answer = page.answer({"action": "experiment", "value": name})
    stated = address.settings(answer["query"].partition("&")[2])
    stated["alpha"] = f"{float(stated.get('alpha', 0)):g}"
    assert guide.EXERCISES[name].settings.items() <= stated.items()
    assert answer["moving"] != guide.EXERCISES[name].paused
    assert not page.is_error


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("wiring={file}", "Unknown wiring"),
        ("images={file}", "Unknown images"),
        ("alpha=much", "a number such as 0.9"),
        ("alpha=nan", "number"),
        ("experiment=Kohonen", "Did you mean"),
    ],
)
def test_a_bad_link_is_a_message_and_reads_no_file(query, message, tmp_path):
    (file := tmp_path / "edges.csv").write_text("source,target\na,b\nb,a\n")
    page = small_page()
    page.answer({"action": "open", "query": query.format(file=file)})
    assert page.is_error
    assert message in page.message
    assert page.bench.choices.wiring == "grid:3x3"


def test_only_a_few_closed_tabs_are_kept_and_not_for_ever(monkeypatch):
    registry = tabs.Tabs(small_page)
    opened = [registry.enter("") for _ in range(tabs.MOST_KEPT + 1)]
    assert registry.enter(opened[0][0])[1] is not opened[0][1], "a duplicate tab gets its own"
    for tab in opened:
        registry.leave(*tab)
    assert registry.enter(opened[0][0])[1] is not opened[0][1]
    assert registry.enter(opened[1][0]) == opened[1]
    monkeypatch.setattr(tabs, "SECONDS_KEPT", -1)
    registry.tidy()
    assert registry.enter(opened[2][0])[1] is not opened[2][1]
