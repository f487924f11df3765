"""Does this wiring matter? Graphs side by side with their controls, seed by seed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cortexsim import report, topology
from cortexsim._util import checks
from cortexsim.analysis.nulls import holm
from cortexsim.errors import GraphError
from cortexsim.experiments.comparisons import controls
from cortexsim.experiments.comparisons.controls import Condition
from cortexsim.experiments.runs.model import Model
from cortexsim.experiments.sweeps.dispatch import execute, publish
from cortexsim.experiments.sweeps.plan import Seeds, replicates, seed_list
from cortexsim.experiments.sweeps.results import Estimate, Results
from cortexsim.io.opening import PathLike

# Fixed before any run, so that the answer is not the best of many tries.
HEADLINE = "energy_neighbours"
# Neurons without edges are interchangeable, so on any graph neighbours would be like all pairs.
UNWIRED_HEADLINE = "energy_all_pairs"
LEVEL = 0.05


class Contrast(NamedTuple):
    """One graph less another, paired by seed.

    Attributes:
        differences: for each measure that both have.
        clear: the measures whose difference passes Holm's correction for them all, at 5%.
    """

    graph: str
    other: str
    differences: dict[str, Estimate]
    clear: frozenset[str]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Results):
    """The results of `compare`. A case is like {"graph": "ring:64+shuffle"}.

    Attributes:
        conditions: the graphs that were asked about.
        strength: the mean in-strength to which all were scaled, or None.
    """

    conditions: list[Condition]
    strength: float | None

    def contrast(self, graph: str, other: str) -> Contrast:
        unwired = any(other == each.unwired for each in self.conditions)
        differences = {}
        for name in self.measures:
            theirs = UNWIRED_HEADLINE if unwired and name == HEADLINE else name
            if difference := self.difference(name, {"graph": graph}, {"graph": other}, theirs):
                differences[name] = difference
        tested = {name: each.p for name, each in differences.items() if each.p is not None}
        adjusted = zip(tested, holm(list(tested.values())), strict=True)
        return Contrast(graph, other, differences, frozenset(n for n, p in adjusted if p < LEVEL))

    @property
    def contrasts(self) -> list[Contrast]:
        """Each graph with edges against its shuffle, no edges and the first such graph."""
        wired = [condition for condition in self.conditions if condition.shuffle]
        return [
            self.contrast(condition.spec, other)
            for condition in wired
            for other in (condition.shuffle, condition.unwired, wired[0].spec)
            if other and other != condition.spec
        ]

    @property
    def answers(self) -> dict[str, str]:
        """For each graph, whether its wiring matters, in plain words."""
        contrasts = self.contrasts
        return {
            condition.spec: _answer(condition, [c for c in contrasts if c.graph == condition.spec])
            for condition in self.conditions
        }

    @property
    def matching(self) -> str:
        if self.strength is None:
            return "Total coupling is not matched: each graph has its weights as given."
        return f"Total coupling is matched: each graph's mean in-strength is {self.strength:.3g}."

    def summary(self) -> str:
        answers = (f"{spec}: {answer}" for spec, answer in self.answers.items())
        return "\n\n".join([*answers, f"{self.matching}\n{super().summary()}"])


def compare(
    graphs: Sequence[PathLike],
    model: Model | PathLike = "demo",
    seeds: Seeds = 5,
    *,
    out: PathLike,
    match: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Run a model on each graph, on its shuffle and without edges. The rest is as in `sweep`.

    For a seed, all get the stimuli that suit the largest, and those of one size get the same
    initial weights.

    Args:
        graphs: specs, such as "hex:12x12", or the paths of graph files.
        match: scale every graph to the mean in-strength of the model's own graph.
    """
    model = model if isinstance(model, Model) else Model.load(model)
    specs = _specs(graphs)
    chosen = seed_list(seeds, model, 3 * len(specs))
    conditions = controls.conditions(specs, chosen, checks.flag("match", match))
    strength = controls.common_strength(model) if match else None
    model = model.override(controls.common_sizes(model, max(each.neurons for each in conditions)))

    names = [name for each in conditions for name in (each.spec, each.shuffle) if name]
    names += [each.unwired for each in conditions]
    scaling, runs = "" if strength is None else f"+strength={strength!r}", []
    for name in dict.fromkeys(names):
        runs += replicates({"graph": name}, model.override({"graph": name + scaling}), chosen)
    results = execute(runs, out, workers, scheduler, progress)
    comparison = Comparison(**vars(results), conditions=conditions, strength=strength)
    figures = {"graph": results.figure("graph")}
    page = report.study_files("comparison.html", figures, results=comparison, seeds=len(chosen))
    publish(results.folder, page)
    return comparison


def _specs(graphs: object) -> list[str]:
    graphs = [graphs] if isinstance(graphs, str | os.PathLike) else graphs
    listed = graphs if isinstance(graphs, list | tuple) else []
    if listed and all(isinstance(graph, str | os.PathLike) for graph in listed):
        return [topology.with_options(graph) for graph in listed]
    raise GraphError(
        'Give the graphs as a list of specs or paths, like ["grid:12x12", "worm.csv"]. '
        "Save a graph of your own first, as networkx.write_weighted_edgelist does."
    )


def _answer(condition: Condition, contrasts: list[Contrast]) -> str:
    if condition.shuffle is None:
        return "It has no edges, and serves as a control."
    found = {c.other: c.differences[HEADLINE] for c in contrasts if HEADLINE in c.differences}
    if condition.shuffle not in found or condition.unwired not in found:
        return "No answer: runs failed, or have no neighbours to measure."
    pattern, edges = found[condition.shuffle].p, found[condition.unwired].p
    if pattern is None or edges is None:
        opening = "One seed cannot tell whether this wiring matters."
    elif pattern < LEVEL and controls.SAME not in condition.caveat:
        opening = "This wiring matters: which neurons are joined, not only how many."
    elif edges < LEVEL:
        opening = "Having edges matters, but these seeds do not show that their pattern does."
    else:
        opening = "These seeds do not show that this wiring matters."
    sizes = "; ".join(f"{other} by {difference}" for other, difference in found.items())
    return f"{opening} Its neighbours' energy correlation differs from {sizes}.{condition.caveat}"
