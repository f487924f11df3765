"""`check_rule`: the tests that a rule of your own should pass."""

import networkx as nx
import numpy as np

from cortexsim.engine.setup import require_kind
from cortexsim.errors import CortexsimError, RuleError
from cortexsim.learning import Accelerated, FixedPoint
from cortexsim.rules import Rule, Santana
from cortexsim.rules.nonlinearities import Nonlinearity
from cortexsim.simulation import Simulation
from cortexsim.stimuli import Stimuli

NEURONS, SAMPLES = 8, 64
NUDGE = 1e-5


def check_rule(rule: Rule | Nonlinearity) -> list[str]:
    """Test a rule, or the paper's rule with a nonlinearity, on a small weighted ring.

    Returns:
        What was confirmed, a sentence each.

    Raises:
        RuleError: saying which test failed, and what usually causes that.
    """
    if isinstance(rule, Nonlinearity):
        rule = Santana(nonlinearity=rule)
    require_kind("rule", rule, Rule, "an instance of your subclass of cs.rules.Rule")
    rng = np.random.default_rng(0)
    graph = nx.cycle_graph(NEURONS)
    nx.set_edge_attributes(graph, {edge: rng.uniform(0.5, 1.5) for edge in graph.edges}, "weight")
    sources = rng.laplace(size=(500, NEURONS))
    # Making the simulations first refuses a rule that lacks a method.
    pairs = [
        [
            Simulation(graph, Stimuli.from_array(sources), rule, learning, backend)
            for backend in ("agents", "vectorized")
        ]
        for learning in (FixedPoint(), Accelerated())
    ]
    adjacency, u = nx.to_numpy_array(graph), rng.laplace(size=(NEURONS, SAMPLES))
    with np.errstate(all="ignore"):
        _respond(rule, adjacency, u)
        return [
            "Its methods return finite arrays of the right shape, and leave their inputs alone.",
            _check_locality(rule, adjacency, u),
            _check_derivative(rule, adjacency, u),
            _check_backends(pairs),
        ]


def _respond(rule: Rule, adjacency: np.ndarray, u: np.ndarray) -> tuple[np.ndarray, float]:
    """The postsynaptic factors and the total objective, in float64 and without a backend."""
    y = _call(rule, "fire", u)
    v = adjacency @ y
    objective = float(_call(rule, "objective", u, y, v).sum())
    if rule.defines("reply"):
        y = _call(rule, "reply", u, y, v)
        v = adjacency.T @ y
    return _call(rule, "learn", u, y, v), objective


def _call(rule: Rule, method: str, *arrays: np.ndarray) -> np.ndarray:
    copies = [array.copy() for array in arrays]
    result = np.array(getattr(rule, method)(*copies), float)
    if not all(map(np.array_equal, arrays, copies)):
        raise RuleError(f"{method} changes its input. Write `u = u * 2`, and not `u *= 2`.")
    if result.shape != arrays[0].shape:
        raise RuleError(f"{method} returns the shape {result.shape} for u of {arrays[0].shape}.")
    if not np.isfinite(result).all():
        raise RuleError(f"{method} returns NaN or infinity. Remember that u can be negative.")
    return result


def _check_locality(rule: Rule, adjacency: np.ndarray, u: np.ndarray) -> str:
    before, _ = _respond(rule, adjacency, u)
    if not np.array_equal(before, _respond(rule, adjacency, u)[0]):
        raise RuleError(
            "The same input gives two results. A rule keeps no state and draws nothing."
        )
    reach = np.linalg.matrix_power(adjacency + np.eye(NEURONS), 1 + rule.defines("reply"))
    for k in range(NEURONS):
        changed = u.copy()
        changed[k] = 3 * u[k] + 1
        affected = (_respond(rule, adjacency, changed)[0] != before).any(axis=1)
        if (affected & (reach[k] == 0)).any():
            raise RuleError(
                "A neuron is affected by one whose messages cannot reach it. Look for a sum, mean "
                "or maximum over all neurons: only the last axis belongs to one neuron."
            )
    return "A neuron is affected only by what its edges deliver."


def _check_derivative(rule: Rule, adjacency: np.ndarray, u: np.ndarray) -> str:
    if not rule.defines("objective"):
        return "It has no objective, so there is no derivative to check."
    post, _ = _respond(rule, adjacency, u)
    directions = np.random.default_rng(1).normal(size=(20, *u.shape))
    rises = [
        _respond(rule, adjacency, u + NUDGE * way)[1]
        - _respond(rule, adjacency, u - NUDGE * way)[1]
        for way in directions
    ]
    measured, claimed = np.array(rises) / (2 * NUDGE), (directions * post).sum(axis=(1, 2))
    error = np.linalg.norm(claimed - measured) / (np.linalg.norm(measured) + 1e-300)
    if error > 1e-3:
        raise RuleError(
            f"learn differs by {error:.1%} from the derivative of the objective summed over all "
            "neurons. Check signs and factors: a neuron's u also enters its neighbours' shares."
        )
    return "learn is the derivative of the objective."


def _check_backends(pairs: list[list[Simulation]]) -> str:
    for agents, vectorized in pairs:
        vectorized.run(3, progress=False)
        try:
            agents.run(3, progress=False)
        except (CortexsimError, IndexError, ValueError) as error:
            raise RuleError(
                f"The rule fails on a single neuron's arrays, of shape (samples,): {error}"
            ) from error
        if not np.array_equal(agents.weights, vectorized.weights):
            raise RuleError(
                "The backends give different bits. Use element-wise operations; matrix products "
                "round differently for one neuron than for many."
            )
    return "Both backends give the same bits."
