"""The examples in the docstrings of analysis, plot and report run."""

import doctest

import matplotlib.pyplot as plt
import numpy as np
import pytest
from analysis.planted_maps import gabors, lattice, sheet_of

import cortexsim as cs

PUBLIC = {
    f"{package.__name__[10:]}.{name}": getattr(package, name)
    for package in (cs.analysis, cs.plot, cs.report)
    for name in package.__all__
}


def run(thing, names):
    examples = doctest.DocTestParser().get_examples(thing.__doc__ or "")
    for example in examples:
        if doctest.SKIP not in example.options:
            exec(example.source, names)
    plt.close("all")
    return examples


@pytest.fixture(scope="module")
def names():
    graph, made = cs.topology.grid(20, 20), {}
    run(cs.analysis, made)
    points = cs.topology.positions(graph)
    fields = [gabors(400, angle=lattice(points, 8), x=shift) for shift in (0, 1)]
    left = 0.5 + 0.45 * np.sin(points.sum(axis=1, keepdims=True) / 2)
    eyes = sheet_of(graph, left * fields[0], (1 - left) * fields[1], kind="eyes")
    made["sheet"] = cs.analysis.measure(eyes)
    return made


@pytest.mark.parametrize(
    "name", [name for name, it in PUBLIC.items() if ">>>" in (it.__doc__ or "")]
)
def test_examples_run(name, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(PUBLIC[name], dict(names))
