"""The graphs of a comparison: those given, matched in coupling, and their controls."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from cortexsim import topology
from cortexsim.errors import SettingError
from cortexsim.experiments.runs import stimulus_tables
from cortexsim.experiments.runs.model import Model
from cortexsim.topology import Wiring

# The paper's neurons have 8 neighbours. It stands in if the model's own graph has no edges.
USUAL_STRENGTH = 8.0
SAME = " Its shuffle is the same graph again, at most cut into pieces, so that control says little."


class Condition(NamedTuple):
    """A graph that the user asked about. Its controls are named by their specs.

    Attributes:
        strength: its mean in-strength as given.
        shuffle: None if it has no edges.
        unwired: graphs of one size share this control.
        caveat: why its results need care, if they do.
    """

    spec: str
    neurons: int
    strength: float
    shuffle: str | None
    unwired: str
    caveat: str


def conditions(specs: Sequence[str], seeds: Sequence[int], match: bool) -> list[Condition]:
    """Build each graph, so that a faulty one is refused before anything runs."""
    if len(set(specs)) < len(specs):
        raise SettingError("A graph is listed twice. To repeat its runs, add seeds.")
    controls = {f"{spec}+{control}" for spec in specs for control in ("shuffle", "unwired")}
    graphs = {spec: topology.build(spec, seeds[0]) for spec in specs if spec not in controls}
    strengths = {spec: Wiring.of(graph).mean_in_strength for spec, graph in graphs.items()}
    unwired = {len(graph): spec for spec, graph in graphs.items() if not strengths[spec]}
    found = []
    for spec, graph in graphs.items():
        control = unwired.setdefault(len(graph), f"{spec}+unwired")
        shuffle = f"{spec}+shuffle" if strengths[spec] else None
        caveat = SAME if shuffle and all(_shuffles_alike(spec, seed) for seed in seeds) else ""
        if match and re.search(r"\+\s*strength", spec):
            caveat += " Matching replaces its +strength; turn matching off to keep it."
        found.append(Condition(spec, len(graph), strengths[spec], shuffle, control, caveat))
    return found


def common_strength(model: Model) -> float:
    """The mean in-strength of the model's own graph, for which its α was chosen."""
    graph = topology.build(model.table["graph"], model.table["seed"])
    return Wiring.of(graph).mean_in_strength or USUAL_STRENGTH


def common_sizes(model: Model, neurons: int) -> dict[str, Any]:
    """The settings that give every graph the stimuli that one of this size would get."""
    table = model.table
    recipe = stimulus_tables.resolved(table["stimuli"], neurons, table["seed"])
    if "samples" in recipe and recipe["whiten"] and "dims" not in recipe:
        recipe["dims"] = stimulus_tables.make(recipe, neurons).dims
    return {f"stimuli.{key}": recipe[key] for key in ("patch", "dims") if key in recipe}


def _shuffles_alike(spec: str, seed: int) -> bool:
    """Whether shuffling gives this wiring back, or only cuts a ring or a chain into several."""
    graph = topology.build(spec, seed)
    before, after = (Wiring.of(g).incoming for g in (graph, topology.shuffle(graph, seed)))
    chains = max(degree for _, degree in graph.degree) <= 2
    small = len(graph) <= 12 and nx.is_isomorphic(*(nx.DiGraph(m) for m in (before, after)))
    return not (before != after).nnz or (not np.ptp(before.data) and (chains or small))
