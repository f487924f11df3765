"""Separating a mixture of any independent sources, with the sparse ones arranged on a graph.

Topographic rules seek sparse responses. They mix sub-Gaussian sources, such as oscillations, as
thoroughly as they can. So FastICA finds those first, and the map forms in the space that is left.
"""

from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy import linalg, stats

from cortexsim import topology
from cortexsim.rules import FastICA, Hyvarinen, Rule, Santana
from cortexsim.simulation import Simulation
from cortexsim.stimuli import Stimuli

# In standard errors of a Gaussian's kurtosis. The bar is low, because a direction of Gaussian
# noise that passes it by chance has no place in a map either.
SUB_GAUSSIAN = -2.0


class Separation(NamedTuple):
    """The result of `separate`.

    Attributes:
        weights: (neurons, dims), in whitened coordinates and in `list(graph)` order.
        sub_gaussian: (neurons,) booleans, true for the neurons that took no part in the map.
        simulation: the last one that was run.
    """

    weights: np.ndarray
    sub_gaussian: np.ndarray
    simulation: Simulation


def separate(
    graph: nx.Graph, stimuli: Stimuli, rule: Rule, limit: int | None, **settings: Any
) -> Separation:
    """Learn for at most `limit` steps. Without sub-Gaussian sources, this is one plain Simulation.

    Those sources go to the most weakly wired neurons. `settings` are those of Simulation.
    """

    def learned(sim: Simulation) -> Simulation:
        sim.run(limit=limit, progress=False)
        return sim

    # Made first, so that faulty settings are refused before any learning.
    whole, aside = Simulation(graph, stimuli, rule, **settings), np.zeros(len(graph), bool)
    if not isinstance(rule, Santana | Hyvarinen) or len(graph) > stimuli.dims:
        return Separation(learned(whole).weights, aside, whole)
    plain: dict[str, Any] = settings | {"learning": None}
    sim = learned(Simulation(topology.unwired(graph), stimuli, FastICA(), **plain))
    kurtosis = stats.kurtosis(stimuli.samples @ sim.weights.T.astype(np.float32))
    found = sim.weights[kurtosis < SUB_GAUSSIAN * np.sqrt(24 / stimuli.count)]
    if not len(found):
        return Separation(learned(whole).weights, aside, whole)

    edges = abs(topology.Wiring.of(graph).incoming)
    aside[np.argsort(edges.sum(axis=0) + edges.sum(axis=1), kind="stable")[: len(found)]] = True
    weights = np.empty((len(graph), stimuli.dims))
    weights[aside] = found
    if not aside.all():
        rest = graph.copy()
        rest.remove_nodes_from(node for node, out in zip(graph, aside, strict=True) if out)
        space = linalg.null_space(found)
        projected = Stimuli.from_array(stimuli.samples @ space, whiten=False)
        sim = learned(Simulation(rest, projected, rule, **settings))
        weights[~aside] = sim.filters @ space.T
    return Separation(weights, aside, sim)
