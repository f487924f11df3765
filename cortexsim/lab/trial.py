"""One wiring on the bench: its simulation, and a record of what has been done to it."""

import contextlib
from collections.abc import Hashable

import numpy as np

from cortexsim import analysis
from cortexsim.errors import SettingError
from cortexsim.experiments import Experiment, Model
from cortexsim.experiments.runs import events
from cortexsim.experiments.runs.stimulus_tables import Table
from cortexsim.plot import Mosaic

ORDER_SAMPLES = 4_000


class Trial:
    """Every change goes through a model file's event, so `model()` repeats it bit for bit.

    Attributes:
        name: the wiring's name in the menu.
        phase: the phase that ran last, or None if no stimulus has been shown yet.
    """

    def __init__(self, name: str, experiment: Experiment) -> None:
        self.name, self._model = name, experiment.model
        self.sim = experiment.simulation()
        self.mosaic = Mosaic.of(self.sim.graph, self.sim.stimuli.patch_shape)
        self.labels = list(self.sim.graph)
        self.phase: str | None = None
        self._events: list[Table] = []
        self._sample: int | None = None
        self._neighbourhood = analysis.Neighbourhood.of(self.sim.graph)

    @property
    def is_learning(self) -> bool:
        return self.sim.outcome.reason == "step limit"

    def is_alive(self, label: Hashable) -> bool:
        return bool(self.sim.alive[self.sim.neurons.row(label)])

    def advance(self) -> None:
        self.phase = self.sim.scheduler.advance()
        if self.phase == "present":
            self._sample = None

    def step(self) -> None:
        self.sim.step()
        self.phase, self._sample = "record", None

    def sample(self, label: Hashable) -> int:
        """Which sample of the block to show: the one that drives this neuron most.

        It stays until the next block, so that neighbours can be compared on the same patch.
        """
        if self._sample is None:
            self._sample = int(np.abs(self.sim.neurons[label].u).argmax())
        return self._sample

    def set_alpha(self, alpha: float) -> None:
        self._apply({"alpha": alpha})

    def lesion(self, label: Hashable) -> None:
        self._require_alive(label)
        self._apply({"lesion": [label]})

    def toggle_edge(self, sender: Hashable, receiver: Hashable) -> bool:
        """Cut the edge if it is there, or add it with weight 1. Returns whether it is there now."""
        self._require_alive(sender, receiver)
        add = not self.sim.graph.has_edge(sender, receiver)
        self._apply({"connect" if add else "disconnect": [[sender, receiver]]})
        return add

    def order(self) -> tuple[float, float] | None:
        """The energy correlation on unseen patches, between neighbours and between other pairs.

        This is `analysis.pair_order` without its test, which would cost as much as the learning.
        """
        stimuli = self.sim.stimuli
        samples = stimuli.samples if stimuli.held_out is None else stimuli.held_out
        with contextlib.suppress(analysis.NotApplicable):
            first, second, shares = self._neighbourhood.edges()
            one, other, hops = self._neighbourhood.pairs()
            energy = analysis.energy_correlations(self.sim.weights, samples[:ORDER_SAMPLES])
            if (others := energy[one, other][hops > 1]).size:
                return float(energy[first, second] @ shares), float(others.mean())
        return None

    def model(self) -> Model:
        """The model that takes a new simulation to where this one is."""
        return self._model.override({"steps": self.sim.steps, "events": self._events})

    def _apply(self, table: Table) -> None:
        sim = self.sim
        graph = events.rewired(table, sim.graph, self._model.table["seed"])
        victims = events.victims(table, sim.graph)
        events.Event(None, graph, victims, table.get("alpha"), None).apply(sim)
        # Only now is the step known: a change first counts a step that has committed.
        event = {"step": sim.steps} | table
        if "alpha" not in table:
            self._neighbourhood = analysis.Neighbourhood.of(sim.graph, sim.alive)
        elif self._events and self._events[-1] | table == event:
            self._events.pop()  # The slider has only passed through that value.
        self._events.append(event)
        # The change dropped the step under way. Begin it again, so that no signal is out of date.
        while self.phase is not None and sim.scheduler.next_phase != "learn":
            self.advance()

    def _require_alive(self, *labels: Hashable) -> None:
        for label in labels:
            if not self.is_alive(label):
                raise SettingError(f"Neuron {label} is lesioned. Reset brings it back.")
