"""The graphs of a comparison, and what is held equal between them."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import networkx as nx

from cortexsim import topology
from cortexsim.errors import GraphError, SettingError
from cortexsim.experiments.runs import stimulus_tables
from cortexsim.experiments.runs.model import Model
from cortexsim.experiments.sweeps.objects import GraphFiles
from cortexsim.experiments.sweeps.plan import named
from cortexsim.rules import coupling
from cortexsim.topology import Wiring


class Condition(NamedTuple):
    """A graph that the user asked about.

    Attributes:
        name: the name or the spec that was given. Its controls are NAME+shuffle and so on.
        label: the same without folders, for figures and pages.
        graph: as built for the first seed.
        unwired: its control without edges, which graphs of one size share.
    """

    name: str
    label: str
    spec: str
    graph: nx.Graph
    wiring: Wiring
    unwired: str

    @property
    def wired(self) -> bool:
        return bool(self.wiring.incoming.nnz)


class Matching(NamedTuple):
    """How coupling is set: what follows every spec, each condition's settings, and in words."""

    suffix: str
    settings: dict[str, dict[str, Any]]
    words: str


def conditions(graphs: object, seed: int, files: GraphFiles) -> list[Condition]:
    """Build each graph, so that a faulty one is refused before anything runs."""
    given = _by_name(graphs)
    controls = {f"{name}+{control}" for name in given for control in ("shuffle", "unwired")}
    given = {name: graph for name, graph in given.items() if name not in controls}
    built = {k: g if isinstance(g, nx.Graph) else topology.build(g, seed) for k, g in given.items()}
    wirings = {name: Wiring.of(graph) for name, graph in built.items()}
    unwired = {len(wiring): name for name, wiring in wirings.items() if not wiring.incoming.nnz}
    labels = {name: _bare(name) if name == graph else name for name, graph in given.items()}
    if len(set(labels.values())) < len(labels):
        labels = {name: name for name in given}
    found = []
    for name, graph in given.items():
        spec = files.spec(graph, name) if isinstance(graph, nx.Graph) else graph
        control = unwired.setdefault(len(wirings[name]), f"{name}+unwired")
        found.append(Condition(name, labels[name], spec, built[name], wirings[name], control))
    return found


def matching(model: Model, listed: list[Condition], match: bool, has_alpha: bool) -> Matching:
    """A graph and its nulls always share one α. With `match`, all graphs share one coupling."""
    wired = {each.name: each.wiring for each in listed if each.wired}
    unmatched = "Total coupling is not matched: each graph has its weights as given."
    if not has_alpha or "alpha" in model.table["rule"]:
        if not match:
            return Matching("", {}, unmatched)
        own = Wiring.of(topology.build(model.table["graph"], model.table["seed"]))
        strength = own.mean_in_strength or float(coupling.PAPERS_NEIGHBOURS)
        words = f"Total coupling is matched: each mean in-strength is scaled to {strength:.3g}."
        return Matching(f"+strength={strength!r}", {}, words)
    retinotopic = bool(model.table["stimuli"].get("retinotopic"))
    alphas = {name: coupling.default_alpha(wiring, retinotopic) for name, wiring in wired.items()}
    totals = [alphas[name] * wiring.mean_in_strength for name, wiring in wired.items()] or [0]
    common = totals[0]
    if match and max(totals) > 1.01 * min(totals):
        common = coupling.COUPLING_ON_A_RETINA if retinotopic else coupling.COUPLING
        alphas = {name: coupling.alpha_for(common, wiring) for name, wiring in wired.items()}
    each = ", ".join(f"{alphas[c.name]:.3g} for {c.label}" for c in listed if c.wired)
    words = f"Total coupling is matched at {common:.2g}." if match else unmatched
    settings = {name: {"rule.alpha": alpha} for name, alpha in alphas.items()}
    return Matching("", settings, f"{words} α was chosen from the graph: {each}." if each else "")


def common_sizes(model: Model, neurons: int) -> dict[str, Any]:
    """The settings that give every graph the stimuli that one of this size would get."""
    table = model.table
    recipe = stimulus_tables.resolved(table["stimuli"], neurons, table["seed"])
    if "samples" in recipe and recipe["whiten"] and "dims" not in recipe:
        recipe["dims"] = stimulus_tables.make(recipe, neurons).dims
    return {f"stimuli.{key}": recipe[key] for key in ("patch", "dims") if key in recipe}


def _by_name(graphs: object) -> dict[str, Any]:
    kinds = str | os.PathLike | nx.Graph
    graphs = [graphs] if isinstance(graphs, kinds) else graphs
    values = list(graphs.values()) if isinstance(graphs, Mapping) else graphs
    if not (
        isinstance(values, list | tuple) and values and all(isinstance(v, kinds) for v in values)
    ):
        raise GraphError(
            'Give the graphs as a list of specs, paths or networkx graphs, like ["grid:12x12", '
            '"worm.csv"], or by name, like {"mine": graph, "grid": "grid:12x12"}.'
        )
    values = [v if isinstance(v, nx.Graph) else topology.with_options(v) for v in values]
    given = dict(zip(graphs, values, strict=True)) if isinstance(graphs, Mapping) else values
    by_name = {str(name): graph for name, graph in named("graph", given).items()}
    if len(by_name) < len(values):
        raise SettingError("Two graphs have the same name. Give each its own.")
    return by_name


def _bare(spec: str) -> str:
    """A spec without its folders, and without the files that only name or place its nodes."""
    short = topology.relocated_spec(spec, lambda file: file.name)
    return re.sub(r",(labels|positions)=[^,+]*", "", short)
