"""Does this wiring matter? Graphs side by side with their controls, seed by seed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from cortexsim import report, topology
from cortexsim._util import checks
from cortexsim.analysis.nulls import holm
from cortexsim.errors import GraphError
from cortexsim.experiments.comparisons import controls
from cortexsim.experiments.comparisons.controls import Entrant
from cortexsim.experiments.runs.model import Model
from cortexsim.experiments.sweeps import pages
from cortexsim.experiments.sweeps.dispatch import execute
from cortexsim.experiments.sweeps.plan import Seeds, replicates, seed_list
from cortexsim.experiments.sweeps.results import TITLES, Estimate, Results, paired
from cortexsim.io.opening import PathLike

# Fixed before any run, so that the answer is not the best of many tries.
HEADLINE = "energy_neighbours"
# Neurons without edges are interchangeable, so on any graph neighbours would be like all pairs.
UNWIRED_HEADLINE = "energy_all_pairs"
# These say what was learned. Others, such as wiring length, differ between graphs by construction.
ALSO_TELLING = (
    *("energy_effect", "orientation_difference", "frequency_difference", "position_distance"),
    *("gabor_r2", "kurtosis", "recovered_correlation"),
)
LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Contrast:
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
        entrants: the graphs that were asked about.
        strength: the mean in-strength to which all were scaled, or None.
    """

    entrants: list[Entrant]
    strength: float | None

    def contrast(self, graph: str, other: str) -> Contrast:
        differences = {}
        for name in self.measures:
            ours = self.by_seed(name, {"graph": graph})
            theirs = self.by_seed(name, {"graph": other})
            if name == HEADLINE and any(other == each.unwired for each in self.entrants):
                theirs = self.by_seed(UNWIRED_HEADLINE, {"graph": other})
            if (difference := paired(ours, theirs)) is not None:
                differences[name] = difference
        tested = {name: each.p for name, each in differences.items() if each.p is not None}
        adjusted = zip(tested, holm(list(tested.values())), strict=True)
        return Contrast(graph, other, differences, frozenset(n for n, p in adjusted if p < LEVEL))

    @property
    def contrasts(self) -> list[Contrast]:
        """Each graph with edges against its shuffle, no edges and the first such graph."""
        wired = [entrant for entrant in self.entrants if entrant.shuffle]
        return [
            self.contrast(entrant.spec, other)
            for entrant in wired
            for other in (entrant.shuffle, entrant.unwired, wired[0].spec)
            if other and other != entrant.spec
        ]

    @property
    def answers(self) -> dict[str, str]:
        """For each graph, whether its wiring matters, in plain words."""
        contrasts = self.contrasts
        return {
            entrant.spec: _answer(entrant, [c for c in contrasts if c.graph == entrant.spec])
            for entrant in self.entrants
        }

    @property
    def matching(self) -> str:
        if self.strength is None:
            return "Total coupling is not matched: each graph has its weights as given."
        return (
            "Total coupling is matched: each graph's weights are scaled to a mean in-strength of "
            f"{self.strength:.3g}."
        )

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
    entrants = controls.entrants(specs, chosen, checks.flag("match", match))
    strength = controls.common_strength(model) if match else None
    model = model.override(controls.common_sizes(model, max(each.neurons for each in entrants)))

    names = [name for each in entrants for name in (each.spec, each.shuffle) if name]
    names += [each.unwired for each in entrants]
    scaling, runs = "" if strength is None else f"+strength={strength!r}", []
    for name in dict.fromkeys(names):
        runs += replicates({"graph": name}, model.override({"graph": name + scaling}), chosen)
    results = execute(runs, out, workers, scheduler, progress)
    comparison = Comparison(**vars(results), entrants=entrants, strength=strength)
    _write_page(comparison, len(chosen))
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


def _answer(entrant: Entrant, contrasts: list[Contrast]) -> str:
    if entrant.shuffle is None:
        return "It has no edges, and serves as a control."
    found = [contrast.differences.get(HEADLINE) for contrast in contrasts]
    if found[0] is None or found[1] is None:
        return f"No answer: runs failed, or have no neighbours to measure. {entrant.caveat}".strip()
    also = [TITLES[name] for name in ALSO_TELLING if name in contrasts[0].clear]
    if found[0].p is None or found[1].p is None:
        opening = "One seed cannot tell whether this wiring matters."
    elif found[0].p < LEVEL and not entrant.same_shuffled:
        opening = "This wiring matters: which neurons are joined, not only how many."
    elif also and not entrant.same_shuffled:
        opening = "This wiring matters for some measures, though not clearly for the main one."
    elif found[1].p < LEVEL:
        opening = "Having these edges matters."
        if not entrant.same_shuffled:
            opening = "Having edges matters, but these seeds do not show that their pattern does."
    else:
        opening = "These seeds do not show that this wiring matters."
    others = ["on its shuffle", "with no edges", *(f"on {c.other}" for c in contrasts[2:])]
    clauses = [_clause(each, other) for each, other in zip(found, others, strict=True) if each]
    body = f"The energy correlation of neighbours is {'; '.join(clauses)}."
    if also:
        body += f" These differ from its shuffle's, after Holm's correction: {'; '.join(also)}."
    return f"{opening} {body} {entrant.caveat}".strip()


def _clause(difference: Estimate, other: str) -> str:
    higher = difference.mean >= 0
    size = Estimate.of([value if higher else -value for value in difference.values])
    assert size is not None
    return f"{size.mean:.3f} {'higher' if higher else 'lower'} than {other} ({size.interval})"


def _write_page(comparison: Comparison, seeds: int) -> None:
    cases = {str(case["graph"]): case for case in comparison.cases}
    report.write_page(
        comparison.folder,
        "comparison.html",
        results=comparison,
        seeds=seeds,
        names=list(cases),
        chart=pages.charts(comparison, "graph"),
        maps=pages.maps(comparison, cases),
        estimates=pages.estimates(comparison, list(cases.values())),
        titles={name: TITLES[name] for name in comparison.measures},
    )
