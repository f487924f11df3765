"""Whether the paper's rule rests at given weights: the shape of Φ as two neurons rotate.

Turn neurons i and j by θ in their common plane, so that u_i becomes u_i cos θ + u_j sin θ and u_j
becomes u_j cos θ − u_i sin θ. With f′_i for f′(u_i), the output y_i = f(u_i) has at θ = 0

    y_i′ = f′_i u_j,    y_i″ = f″_i u_j² − f′_i u_i,

and y_j the same with i and j swapped and the sign of y′ reversed. No other output changes. As
Φ = ½ E[yᵀ(I + αA) y] is quadratic in y, with the gradient ε,

    Φ″ = E[ε_i y_i″ + ε_j y_j″ + y_i′² + y_j′² + 2α a_ij y_i′ y_j′]
       = G_ij + G_ji − λ_i − λ_j − 2α a_ij E[u_i f′_i u_j f′_j],

where G_ij = E[(f″_i ε_i + f′_i²) u_j²] and λ_i = E[u_i f′_i ε_i].

If each source's sign is a coin's toss, whatever the others do, then at the true weights Φ′ = 0
and the second derivatives that mix two different pairs vanish. So the truth is a strict local
maximum if Φ″ < 0 for every pair, and is no maximum if Φ″ > 0 for any.
"""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from cortexsim._util import limits, threads
from cortexsim.analysis.brief import Brief
from cortexsim.analysis.cortical_map import NotApplicable, rows, sample_rows
from cortexsim.rules import Santana
from cortexsim.topology.wiring import Wiring

NUDGE = 1e-5
VALUES_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Brief):
    """What a small rotation of each pair of neurons does. The diagonals are NaN.

    Attributes:
        curvature: (neurons, neurons) Φ″, per squared radian.
        growth: (neurons, neurons) 1 + Φ″/(λ_i + λ_j), the factor by which one step of plain
            Eq. 5 multiplies the pair's angle from a fixed point.
    """

    curvature: np.ndarray
    growth: np.ndarray

    @property
    def largest_curvature(self) -> float:
        """Negative if Φ falls under every rotation: the theorem's condition."""
        return float(np.nanmax(self.curvature))

    @property
    def largest_growth(self) -> float:
        """Below 1 if the iteration comes back. A growth below −1 would overshoot a maximum."""
        return float(np.nanmax(np.abs(self.growth)))


def rotation_stability(
    weights: np.ndarray, samples: np.ndarray, graph: nx.Graph, rule: Santana
) -> Stability:
    """The stability of (neurons, dims) weights on whitened (samples, dims).

    Rotations of pairs are all the ways to move only if there are as many neurons as dimensions.

    Examples:
        >>> samples = sim.stimuli.held_out
        >>> found = cs.analysis.rotation_stability(sim.weights, samples, sim.graph, sim.rule)
    """
    incoming = Wiring.of(graph).incoming
    weights, neurons = rows("weights", weights, len(graph)), len(graph)
    if not isinstance(rule, Santana):
        raise NotApplicable("The condition is derived for the Santana rule only.")
    if (incoming != incoming.T).nnz or neurons < 2:
        raise NotApplicable("Φ can be rotated only on an undirected graph of two or more neurons.")
    rule, samples = rule.suited_to(Wiring.of(graph)), sample_rows(samples, weights)
    limits.require_memory(48 * neurons**2, "Rotating all pairs", "Use fewer neurons.")

    bend, shared, hold = np.zeros((neurons, neurons)), np.zeros((neurons, neurons)), 0.0
    for block in threads.slices(len(samples), max(VALUES_AT_ONCE // neurons, 256)):
        u = weights @ samples[block].T
        y, slope = rule.f.value(u), rule.f.slope(u)
        second = (rule.f.slope(u + NUDGE) - rule.f.slope(u - NUDGE)) / (2 * NUDGE)
        epsilon, radial = rule.self_reference(y, incoming @ y), u * slope
        bend += (second * epsilon + slope**2) @ (u * u).T
        shared += radial @ radial.T
        hold += (radial * epsilon).sum(axis=1)
    holds = np.add.outer(hold, hold)
    curvature = bend + bend.T - holds - 2 * (rule.alpha or 0) * incoming.multiply(shared)
    np.fill_diagonal(curvature, np.nan)
    return Stability(curvature / len(samples), 1 + curvature / holds)
