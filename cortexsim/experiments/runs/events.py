"""Timed events: a model's [[events]] tables, and what they do to a simulation."""

import dataclasses
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import networkx as nx

from cortexsim import topology
from cortexsim._util import checks
from cortexsim.errors import GraphError, SettingError
from cortexsim.experiments.runs import stimulus_tables
from cortexsim.experiments.runs.stimulus_tables import Table
from cortexsim.rules import Santana
from cortexsim.simulation import Simulation
from cortexsim.stimuli import Stimuli

ACTIONS = ("graph", "connect", "disconnect", "lesion", "alpha", "stimuli")
KEYS = ("step", *ACTIONS, "radius")


@dataclass(frozen=True)
class Event:
    """What happens once `step` steps have run or, if that is None, once learning is over."""

    step: int | None
    graph: nx.Graph | None
    lesion: tuple[Hashable, ...]
    alpha: float | None
    stimuli: Stimuli | None

    def apply(self, sim: Simulation) -> None:
        if self.graph is not None:
            sim.rewire(self.graph)
        if self.lesion:
            sim.lesion(list(self.lesion))
        if self.alpha is not None:
            assert isinstance(sim.rule, Santana), "checked with the model"
            sim.rule = dataclasses.replace(sim.rule, alpha=self.alpha)
        if self.stimuli is not None:
            sim.stimuli = self.stimuli


def checked(model: Table, base: Path) -> list[Table]:
    """A model's events with their keys and order checked, and their paths taken from `base`."""
    events, rule = model["events"], model["rule"]["name"]
    if not (isinstance(events, list) and all(isinstance(event, dict) for event in events)):
        raise SettingError("Start each event with the line [[events]], in double brackets.")
    tables, latest = [dict(event) for event in events], 0
    for table in tables:
        for key in table:
            checks.choice("key of an event:", key, KEYS)
        if not table.keys() & ACTIONS or ("radius" in table and "lesion" not in table):
            raise SettingError(f"The event {table} lacks its action: one of {', '.join(ACTIONS)}.")
        if "step" in table:
            latest = checks.integer("An event's step (list events in order)", table["step"], latest)
        if "alpha" in table:
            table["alpha"] = Santana(table["alpha"]).alpha
            if rule != "santana":
                raise SettingError(f"An event sets alpha, which the {rule} rule does not have.")
        if "graph" in table:
            table["graph"] = topology.absolute_spec(table["graph"], base)
        if "stimuli" in table:
            if not isinstance(table["stimuli"], dict):
                raise SettingError("Write an event's stimuli like stimuli = { stripes = 90 }.")
            table["stimuli"] = stimulus_tables.checked(table["stimuli"], base, model["stimuli"])
    return tables


def rewired(table: Table, graph: nx.Graph, seed: int) -> nx.Graph | None:
    """The graph after the event, or None if the event leaves `graph` as it is."""
    if not table.keys() & {"graph", "connect", "disconnect"}:
        return None
    new = graph.copy()
    if "graph" in table:
        new = topology.build(table["graph"], seed)
        if len(new) != len(graph):
            raise GraphError(
                f"An event rewires {len(graph)} neurons to {table['graph']}, which has {len(new)}. "
                "Give it a graph of the same size."
            )
        if not any(node in graph for node in new):
            new = nx.relabel_nodes(new, dict(zip(new, graph, strict=True)))
    new.add_edges_from(_pairs(table, "connect", new))
    for pair in _pairs(table, "disconnect", new):
        if not new.has_edge(*pair):
            raise GraphError(f"An event disconnects {pair}, but there is no such edge.")
        new.remove_edge(*pair)
    return new


def victims(table: Table, graph: nx.Graph) -> tuple[Hashable, ...]:
    """The neurons that the event lesions: those named, and those within `radius` hops of them."""
    centres = [_node(label, graph) for label in _listed(table, "lesion", "[[3, 4], [3, 5]]")]
    radius = checks.integer("radius", table.get("radius", 0))
    layers = nx.bfs_layers(graph.to_undirected(as_view=True), centres)
    return tuple(node for hops, layer in enumerate(layers) if hops <= radius for node in layer)


def _pairs(table: Table, key: str, graph: nx.Graph) -> list[tuple[Hashable, Hashable]]:
    pairs = _listed(table, key, "[[sender, receiver]]")
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise SettingError(f"Write {key} as a list of pairs, like [[sender, receiver]].")
    return [(_node(sender, graph), _node(receiver, graph)) for sender, receiver in pairs]


def _listed(table: Table, key: str, example: str) -> list[Any]:
    if not isinstance(table.get(key, []), list):
        raise SettingError(f"Write {key} as a list, like {example}.")
    return list(table.get(key, []))


def _node(label: Any, graph: nx.Graph) -> Hashable:
    node = _as_tuples(label)
    if node not in graph:
        example = repr(next(iter(graph))).replace("(", "[").replace(")", "]")
        raise GraphError(
            f"An event names the neuron {label!r}, which the graph lacks. "
            f"Give a list of its nodes, like [{example}]."
        )
    return node


def _as_tuples(label: Any) -> Any:
    # TOML has no tuples, so the node (3, 4) is written [3, 4].
    return tuple(map(_as_tuples, label)) if isinstance(label, list | tuple) else label
