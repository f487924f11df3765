"""`check_rule`: the tests that a rule of your own should pass."""

from typing import Any

import networkx as nx
import numpy as np

from cortexsim.engine.afferents import Block
from cortexsim.engine.afferents.shared import WholeSample
from cortexsim.errors import RuleError
from cortexsim.learning import FixedPoint, Online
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
    rng = np.random.default_rng(0)
    graph = nx.cycle_graph(NEURONS)
    nx.set_edge_attributes(graph, {edge: rng.uniform(0.5, 1.5) for edge in graph.edges}, "weight")
    stimuli = Stimuli.from_array(rng.laplace(size=(500, NEURONS)))
    # Every simulation checks the shapes and the locality of its rule when it is made.
    sim = Simulation(graph, stimuli, rule, backend="agents")
    derivative = _check_derivative(sim, rng)
    for learning in (None, FixedPoint() if rule.unit_weights else Online(batch=50)):
        pair = [Simulation(graph, stimuli, rule, learning, b) for b in ("agents", "vectorized")]
        for each in pair:
            each.run(3, progress=False)
        if not np.array_equal(pair[0].weights, pair[1].weights):
            raise RuleError(
                "The backends give different bits. Use element-wise operations; matrix products "
                "round differently for one neuron than for many."
            )
    return [
        "Its methods return finite arrays of the right shape, and leave their inputs alone.",
        "A neuron is affected only by what its edges deliver.",
        derivative,
        "The backends are bit-identical.",
    ]


class _GivenDrive(WholeSample):
    """A connection field that takes the neuron's drive straight from the block, in float64."""

    def __init__(self, row: int) -> None:
        self._row = row

    def drive(self, filter: Any, block: Block) -> np.ndarray:
        return np.array(block.samples[self._row])

    def correlate(self, post: np.ndarray, block: Block) -> np.ndarray:
        return np.zeros(1)


def _respond(sim: Simulation, u: np.ndarray) -> tuple[np.ndarray, float]:
    """The postsynaptic factors and the total objective, for these drives."""
    network = sim.scheduler.network
    for row, neuron in enumerate(network.cells):
        neuron.field, neuron.evidence = _GivenDrive(row), None
    with np.errstate(all="ignore"):
        network.present(Block(u, np.ones(u.shape[1])))
        for phase in sim.scheduler.phases[1:-2]:
            getattr(network, phase)()
    post, objective = (
        network.gather(lambda n: n.post),
        network.gather(lambda n: n.evidence.objective),
    )
    if not np.isfinite(post.sum() + objective.sum()):
        raise RuleError("The rule returns NaN or infinity. Remember that u can be negative.")
    return post, float(objective.sum())


def _check_derivative(sim: Simulation, rng: np.random.Generator) -> str:
    sim.scheduler.advance()
    u, directions = rng.laplace(size=(NEURONS, SAMPLES)), rng.normal(size=(20, NEURONS, SAMPLES))
    post, _ = _respond(sim, u)
    if not sim.rule.defines("objective"):
        return "It has no objective, so there is no derivative to check."
    if sim.rule.defines("direction"):
        return "It sets its own direction, so its objective is only watched."
    rises = [_respond(sim, u + NUDGE * d)[1] - _respond(sim, u - NUDGE * d)[1] for d in directions]
    measured, claimed = np.array(rises) / (2 * NUDGE), (directions * post).sum(axis=(1, 2))
    error = np.linalg.norm(claimed - measured) / (np.linalg.norm(measured) + 1e-300)
    if error > 1e-3:
        raise RuleError(
            f"learn differs by {error:.1%} from the derivative of the objective summed over all "
            "neurons. Check signs and factors: a neuron's u also enters its neighbours' shares."
        )
    return "learn is the derivative of the objective."
