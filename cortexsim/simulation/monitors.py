"""Recording a named signal as a simulation runs."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from cortexsim._util import checks, limits

if TYPE_CHECKING:
    from cortexsim.simulation import Simulation

SIGNALS: dict[str, Callable[["Simulation"], np.ndarray | float]] = {
    "weights": lambda sim: sim.weights,
    "filters": lambda sim: sim.filters,
    "basis": lambda sim: sim.basis,
    "objective": lambda sim: sim.scheduler.progress.objective[-1],
    "change": lambda sim: sim.scheduler.progress.change[-1],
}
KNOWN_BEFORE_A_STEP = ("weights", "filters", "basis")


class Monitor:
    """The readings of one signal, taken whenever the step count is a multiple of `every`."""

    def __init__(self, signal: str, every: int = 1) -> None:
        self.signal = checks.choice("signal", signal, SIGNALS)
        self.every = checks.integer("every", every, 1)
        self.readings: dict[int, np.ndarray | float] = {}

    @property
    def steps(self) -> np.ndarray:
        return np.array(list(self.readings), int)

    @property
    def values(self) -> np.ndarray:
        """The readings, stacked along a first axis that matches `steps`."""
        return np.array(list(self.readings.values()))

    def read(self, sim: "Simulation") -> None:
        if sim.steps % self.every == 0 and (sim.steps or self.signal in KNOWN_BEFORE_A_STEP):
            reading = SIGNALS[self.signal](sim)
            # Stacking or saving the readings copies them, so there must be room for a copy.
            size = (len(self.readings) + 1) * np.asarray(reading).nbytes
            limits.require_memory(size, f"The {self.signal} monitor", "Raise its `every`.")
            self.readings[sim.steps] = reading

    def __repr__(self) -> str:
        return f"<Monitor of {self.signal} every {self.every} steps: {len(self.readings)} readings>"
