"""`Simulation`: what a user holds. It is the only thing in cortexsim that changes."""

import sys
import warnings
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from cortexsim._util import checks, limits
from cortexsim._util.threads import default_threads, serial_blas
from cortexsim.engine.agents import Agents
from cortexsim.engine.asynchrony import Schedule
from cortexsim.engine.backend import Backend
from cortexsim.engine.competition import Decorrelation, Symmetric
from cortexsim.engine.inspection import Neurons
from cortexsim.engine.neuron import Neuron
from cortexsim.engine.progress import Outcome
from cortexsim.engine.scheduler import Scheduler
from cortexsim.engine.setup import Setup, require_kind
from cortexsim.engine.start import starting_weights
from cortexsim.engine.vectorized import Vectorized
from cortexsim.errors import SettingError
from cortexsim.io.opening import PathLike
from cortexsim.learning import Accelerated, Learning
from cortexsim.rules import Rule, Santana
from cortexsim.simulation import snapshot as storage
from cortexsim.simulation import summary
from cortexsim.simulation.monitors import Monitor
from cortexsim.stimuli import Stimuli
from cortexsim.topology.wiring import Wiring, frozen_copy, in_order_of

BACKENDS = ("vectorized", "agents")
# Assigning one of these would otherwise pass, and change nothing.
NOT_ASSIGNABLE = ("alpha", "decorrelation", "precision", "schedule", "seed", "threads")
WORKING_COPIES = 20
# Seconds before the progress bar appears, so that short runs print nothing.
BAR_DELAY = 0.5


class Simulation:
    """Neurons on a graph, learning from stimuli.

    Args:
        graph: any networkx graph. An edge i → k means that k hears i. It is copied.
        rule: what to learn; by default `Santana(alpha=0.9)`.
        learning: how to step; by default `Accelerated()`.
        backend: "vectorized", or "agents" for real Neuron objects. They give the same bits.
        precision: "exact", or "float32", which is faster but only runs vectorized.
        seed: decides the initial weights, the batches and the schedule's draws.
        initial_weights: (neurons, dims), scaled to unit length; by default random and orthogonal.
        threads: by default all cores. The result does not depend on it.
        decorrelation: `Symmetric()`, the default, or `LateralInhibition()`.
        schedule: asynchronous updates or lost messages; by default neither.
        neuron: a subclass of Neuron, for the agent backend.

    Attributes:
        scheduler: prints the phases of a step, and can run them one at a time.
        neurons: each neuron by its label.
        monitors: each Monitor by its signal's name.
        changes: (step, description) of each lesion, rewiring or other change so far.
        annotations: plain values of your own, which are saved with the simulation.
    """

    scheduler: Scheduler

    def __init__(
        self,
        graph: nx.Graph,
        stimuli: Stimuli,
        rule: Rule | None = None,
        learning: Learning | None = None,
        backend: str = "vectorized",
        precision: str = "exact",
        seed: int = 0,
        initial_weights: ArrayLike | None = None,
        threads: int | None = None,
        *,
        decorrelation: Decorrelation | None = None,
        schedule: Schedule | None = None,
        neuron: type[Neuron] = Neuron,
    ) -> None:
        wiring = Wiring.of(graph)
        setup = Setup(
            wiring=wiring,
            alive=np.ones(len(wiring), bool),
            stimuli=stimuli,
            rule=Santana() if rule is None else rule,
            learning=Accelerated() if learning is None else learning,
            decorrelation=Symmetric() if decorrelation is None else decorrelation,
            schedule=Schedule() if schedule is None else schedule,
            precision=precision,
            seed=checks.integer("seed", seed),
            workers=_workers(threads),
        )
        size = 8 * len(wiring) * stimuli.dims * (WORKING_COPIES + 3 * setup.workers)
        limits.require_memory(size, "The neurons' weights", "Use fewer neurons or dimensions.")
        weights = starting_weights(setup, initial_weights)
        still = np.zeros_like(weights)
        self._assemble(storage.Snapshot(graph, setup, weights, still, backend, neuron))

    def step(self) -> None:
        """Run one step, or the rest of one that `scheduler.advance()` has begun."""
        self.scheduler.step()

    def run(
        self,
        steps: int | None = None,
        *,
        limit: int | None = None,
        progress: bool | None = None,
        after_step: Callable[[], object] | None = None,
    ) -> Outcome:
        """Run exactly `steps` steps or, without a count, until learning is over.

        Args:
            limit: without a count, give up and warn after this many steps.
            progress: show a bar. By default there is one in a terminal or a notebook.
            after_step: called after every step.
        """
        if steps is not None:
            limit = checks.integer("steps", steps)
        limit = self.learning.step_limit if limit is None else checks.integer("limit", limit)
        with (
            serial_blas(),
            tqdm(
                total=steps, disable=bar_is_hidden(progress), unit=" steps", delay=BAR_DELAY
            ) as bar,
        ):
            for _ in range(limit):
                if steps is None and self.scheduler.verdict():
                    break
                self.step()
                bar.set_postfix_str(f"objective {self.objective:.5g}", refresh=False)
                bar.update()
                if after_step is not None:
                    after_step()
        if steps is None and self.outcome.reason == "step limit":
            warnings.warn(f"Stopped at the {self.outcome}. Run on to go further.", stacklevel=2)
        return self.outcome

    def monitor(self, signal: str, every: int = 1) -> Monitor:
        """Record "weights", "filters", "basis", "objective" or "change" from now on."""
        new = Monitor(signal, every)
        monitor = self.monitors.setdefault(signal, new)
        monitor.every = new.every
        monitor.read(self)
        return monitor

    def rewire(self, graph: nx.Graph) -> None:
        """Change to another graph on the same nodes. Nodes without a position keep their own."""
        graph = in_order_of(graph, self._setup.wiring.labels, "new graph")
        for node, position in self.graph.nodes(data="pos"):
            if position is not None:
                graph.nodes[node].setdefault("pos", position)
        self._change(f"rewired to {graph.number_of_edges():,} edges", wiring=Wiring.of(graph))
        self._graph = frozen_copy(graph)

    def lesion(self, labels: Iterable[Hashable]) -> None:
        """Kill these neurons. Their weights become zeros, and nobody hears them again."""
        if isinstance(labels, str) or not isinstance(labels, Iterable) or labels in self.graph:
            labels = [labels]  # type: ignore[list-item]
        alive = self.alive
        alive[[self.neurons.row(label) for label in labels]] = False
        if not alive.any():
            raise SettingError("That lesion would leave no neuron alive. Spare at least one.")
        if dead := int((self.alive & ~alive).sum()):
            self._change(f"lesioned {dead} neuron{'s' * (dead > 1)}", alive=alive)

    def save(self, path: PathLike, *, base: PathLike | None = None) -> None:
        """Write an .npz file from which `cs.load` goes on with the same bits.

        Args:
            base: the folder where the file will be kept, if it is written elsewhere first.
        """
        if self.scheduler.next_phase == "record":
            self.scheduler.advance()
        weights, change = self.scheduler.backend.state()
        snapshot = storage.Snapshot(
            *(self.graph, self._setup, weights, change, self.backend, self._neuron),
            *(self.scheduler.progress, self.monitors, self.changes, self.annotations),
        )
        storage.write(path, snapshot, {"filters": self.filters, "basis": self.basis}, base)

    @property
    def weights(self) -> np.ndarray:
        """A copy of the weights: (neurons, dims), rows in `list(graph)` order."""
        return self.scheduler.backend.state()[0].copy()

    @property
    def filters(self) -> np.ndarray:
        """The weights as applied to pixels: (neurons, pixels)."""
        with serial_blas():
            return np.asarray(self.weights @ self.stimuli.whitening.matrix)

    @property
    def basis(self) -> np.ndarray:
        """The pattern that each neuron stands for, its dewhitened weights: (neurons, pixels)."""
        with serial_blas():
            return np.asarray(self.weights @ self.stimuli.whitening.inverse)

    def respond(self, raw: ArrayLike) -> np.ndarray:
        """Each neuron's drive u for new patches or samples: (samples, neurons)."""
        return np.asarray(self.stimuli.transform(raw) @ self.weights.T)

    @property
    def alive(self) -> np.ndarray:
        return self._setup.alive.copy()

    @property
    def graph(self) -> nx.Graph:
        """The current graph, frozen. To alter it, change a copy and `rewire`."""
        return self._graph

    @property
    def steps(self) -> int:
        return self.scheduler.progress.steps

    @property
    def objective(self) -> float | None:
        """The rule's objective on the last step's batch; None before the first step."""
        return self.scheduler.progress.objective[-1] if self.steps else None

    @property
    def history(self) -> dict[str, np.ndarray]:
        """For each step: its number, objective, largest weight change and batch size."""
        return self.scheduler.progress.history()

    @property
    def outcome(self) -> Outcome:
        """Whether learning is over. Until it is, the reason is "step limit"."""
        change = self.scheduler.progress.change[-1] if self.steps else 0.0
        return Outcome(self.scheduler.verdict() or "step limit", self.steps, change)

    @property
    def rule(self) -> Rule:
        """Assign another to change α in mid-run: `sim.rule = Santana(alpha=0.3)`."""
        return self._setup.rule

    @rule.setter
    def rule(self, rule: Rule) -> None:
        self._change(f"changed to {rule}", rule=rule)

    @property
    def learning(self) -> Learning:
        return self._setup.learning

    @learning.setter
    def learning(self, learning: Learning) -> None:
        self._change(f"changed to {learning}", learning=learning)

    @property
    def stimuli(self) -> Stimuli:
        """Stimuli assigned in mid-run pass through the original whitening, where weights live."""
        return self._setup.stimuli

    @stimuli.setter
    def stimuli(self, stimuli: Stimuli) -> None:
        require_kind("stimuli", stimuli, Stimuli, "cs.Stimuli.from_images(folder)")
        stimuli = stimuli.through(self.stimuli.whitening)
        self._change(f"changed to {stimuli.description}", stimuli=stimuli)

    @property
    def backend(self) -> str:
        """Assign the other name to switch in mid-run."""
        return "agents" if isinstance(self.scheduler.backend, Agents) else "vectorized"

    @backend.setter
    def backend(self, name: str) -> None:
        make = _backend_maker(name, self._setup, self._neuron)
        if name != self.backend:
            self.scheduler.switch(make)

    def summary(self) -> str:
        """A few lines on the network, the settings and how far learning has come."""
        return summary.describe(self.graph, self._setup, self.backend, self.changes, self.outcome)

    def __setattr__(self, name: str, value: object) -> None:
        if name in NOT_ASSIGNABLE:
            raise SettingError(
                f"sim.{name} cannot be assigned; rule, learning, stimuli and backend can. For "
                "alpha, set sim.rule = Santana(alpha=...). For the rest, make a new Simulation."
            )
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<Simulation of {len(self.graph):,} neurons, {self.rule}, at step {self.steps:,}>"

    @property
    def _setup(self) -> Setup:
        return self.scheduler.setup

    def _assemble(self, start: storage.Snapshot) -> None:
        self._graph, self._neuron = frozen_copy(start.graph), start.neuron
        make = _backend_maker(start.backend, start.setup, start.neuron)
        backend = make(start.weights, start.change)
        self.scheduler = Scheduler(start.setup, backend, start.progress, self._read_monitors)
        self.neurons = Neurons(self.scheduler)
        self.monitors, self.changes = start.monitors, start.changes
        self.annotations = start.annotations

    def _change(self, description: str, **conditions: Any) -> None:
        self.scheduler.change(replace(self._setup, **conditions))
        self.changes.append((self.steps, description))

    def _read_monitors(self) -> None:
        for monitor in self.monitors.values():
            monitor.read(self)


def load(
    path: PathLike,
    *,
    source: PathLike | None = None,
    rule: Rule | None = None,
    neuron: type[Neuron] | None = None,
    threads: int | None = None,
) -> Simulation:
    """A saved simulation. Its source images are needed only to learn more or to measure on them.

    Args:
        source: where the images or the file of samples are now, if they have moved.
        rule, neuron: your own, if the run used them. A file holds no code. A rule other than a
            saved built-in one is a change, as if assigned to `sim.rule`.
    """
    snapshot = storage.read(path, _workers(threads), source)
    if rule is not None and isinstance(snapshot.setup.rule, storage.UnsavedRule):
        snapshot.setup = replace(snapshot.setup, rule=rule)
    snapshot.neuron = neuron or snapshot.neuron
    sim = Simulation.__new__(Simulation)
    sim._assemble(snapshot)
    if rule is not None and rule != sim.rule:
        sim.rule = rule
    return sim


def bar_is_hidden(progress: bool | None) -> bool | None:
    """tqdm's `disable`. Its None shows a bar only in a terminal, which a notebook is not."""
    if progress is None:
        return False if type(sys.stderr).__module__.startswith("ipykernel") else None
    return not progress


def _workers(threads: int | None) -> int:
    return default_threads() if threads is None else checks.integer("threads", threads, 1, 1024)


def _backend_maker(
    name: str, setup: Setup, neuron: type[Neuron]
) -> Callable[[np.ndarray, np.ndarray], Backend]:
    if not (isinstance(neuron, type) and issubclass(neuron, Neuron)):
        raise SettingError(f"neuron must be a subclass of cs.Neuron, not {neuron!r}.")
    if checks.choice("backend", name, BACKENDS) == "agents":
        if setup.precision != "exact":
            raise SettingError('The agent backend needs precision="exact"; float32 is vectorized.')
        return lambda weights, change: Agents(setup.living, weights, change, neuron)
    if neuron is not Neuron:
        raise SettingError(
            f"The vectorized backend has no neuron objects, so it cannot run {neuron.__name__}. "
            'Use backend="agents", or write the change as a Rule, which runs on both.'
        )
    return lambda weights, change: Vectorized(setup.living, weights, change)
