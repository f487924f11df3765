"""The graphs of a comparison: those given, matched in coupling, and their controls."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from cortexsim import topology
from cortexsim.errors import SettingError
from cortexsim.experiments.runs import stimulus_tables
from cortexsim.experiments.runs.model import Model

# The paper's neurons have 8 neighbours. It stands in if the model's own graph has no edges.
USUAL_STRENGTH = 8.0
SMALL_GRAPH = 12


@dataclass(frozen=True)
class Entrant:
    """A graph that the user asked about. Its controls are named by their specs.

    Attributes:
        strength: its mean in-strength as given.
        shuffle: None if it has no edges.
        unwired: graphs of one size share this control.
        same_shuffled: whether shuffling gives the same wiring again.
        caveat: why its results need care, if they do.
    """

    spec: str
    neurons: int
    strength: float
    shuffle: str | None
    unwired: str
    same_shuffled: bool
    caveat: str


def entrants(specs: Sequence[str], seeds: Sequence[int], match: bool) -> list[Entrant]:
    """Build each graph, so that a faulty one is refused before anything runs."""
    if len(set(specs)) < len(specs):
        raise SettingError("A graph is listed twice. To repeat its runs, add seeds.")
    controls = {f"{spec}+{control}" for spec in specs for control in ("shuffle", "unwired")}
    graphs = {spec: topology.build(spec, seeds[0]) for spec in specs if spec not in controls}
    strengths = {spec: strength_of(graph) for spec, graph in graphs.items()}
    unwired = {len(graph): spec for spec, graph in graphs.items() if not strengths[spec]}
    found = []
    for spec, graph in graphs.items():
        control = unwired.setdefault(len(graph), f"{spec}+unwired")
        shuffle = f"{spec}+shuffle" if strengths[spec] else None
        caveat = same = _unshuffled(spec, seeds) if shuffle else ""
        if match and re.search(r"\+\s*strength", spec):
            caveat = (
                f"{same} Matching replaces its +strength; turn matching off to keep it.".strip()
            )
        facts = spec, len(graph), strengths[spec], shuffle, control
        found.append(Entrant(*facts, same_shuffled=bool(same), caveat=caveat))
    return found


def strength_of(graph: nx.Graph) -> float:
    return topology.Wiring.of(graph).mean_in_strength


def common_strength(model: Model) -> float:
    """The mean in-strength of the model's own graph, for which its α was chosen."""
    return strength_of(topology.build(model.table["graph"], model.table["seed"])) or USUAL_STRENGTH


def common_sizes(model: Model, neurons: int) -> dict[str, Any]:
    """The settings that give every graph the stimuli that one of this size would get."""
    table = model.table
    recipe = stimulus_tables.resolved(table["stimuli"], neurons, table["seed"])
    if "samples" in recipe and recipe["whiten"] and "dims" not in recipe:
        recipe["dims"] = stimulus_tables.make(recipe, neurons).dims
    return {f"stimuli.{key}": recipe[key] for key in ("patch", "dims") if key in recipe}


def _unshuffled(spec: str, seeds: Sequence[int]) -> str:
    """A sentence if shuffling gives this wiring back, and so controls for nothing."""
    for seed in seeds:
        graph = topology.build(spec, seed)
        shuffled = topology.shuffle(graph, seed)
        before, after = (topology.Wiring.of(each).incoming for each in (graph, shuffled))
        degrees = np.diff(before.indptr), np.bincount(before.indices)
        most = 1 if graph.is_directed() else 2
        if before.nnz and max(map(max, degrees)) <= most and not np.ptp(before.data):
            return (
                "Its shuffle is the same graph again, at most cut into several rings or chains: "
                "nothing else has these degrees. That control says little."
            )
        if (before != after).nnz and not (len(graph) <= SMALL_GRAPH and _alike(before, after)):
            return ""
    return "Its shuffle is the same graph again, so that control says nothing."


def _alike(*matrices: Any) -> bool:
    first, second = (nx.from_scipy_sparse_array(m, create_using=nx.DiGraph) for m in matrices)
    return bool(nx.is_isomorphic(first, second, edge_match=dict.__eq__))
