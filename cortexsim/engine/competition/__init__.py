"""What keeps neurons from becoming copies of each other."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from cortexsim.errors import SettingError

if TYPE_CHECKING:
    from cortexsim.engine.network import Network
    from cortexsim.engine.neuron import Neuron
    from cortexsim.engine.setup import Setup


class Competition:
    """A way to keep neurons apart.

    Attributes:
        retinotopic: True or False if it works only with, or only without, a window for each neuron.
        in_pairs: a neuron can only turn together with another, as orthogonal ones do.
        has_winners: its `select` sets each neuron's `won`.
    """

    retinotopic: ClassVar[bool | None] = False
    in_pairs: ClassVar[bool] = False
    has_winners: ClassVar[bool] = False

    @property
    def is_complete(self) -> bool:
        """Whether it keeps every neuron apart from every other."""
        return self.in_pairs

    def prepare(self, setup: "Setup") -> Any:
        """What it needs to know of the network, which it later finds in `setup.rivalry`."""

    def select(self, network: "Network") -> None:
        """Act on the drives of a block, before the neurons fire."""

    def apply(self, network: "Network") -> None:
        """Leave in each neuron's `proposal` the weights that it is to take."""
        network.each(lambda cell, _: propose_alone(cell))

    def shown(self, inhibitors: Any, setup: "Setup", row: int) -> Mapping[Hashable, Any]:
        """One neuron's part of what `apply` left in its group's `inhibitors`."""
        return {}

    def require_suitable(self, retinotopic: bool) -> None:
        if self.retinotopic not in (None, retinotopic):
            raise SettingError(
                f"{self} compares neurons that all see one sample, but on a retinotopic sheet each "
                "has its own window. Use Overlap(), the default there, or stimuli without windows."
                if retinotopic
                else f"{self} needs a window for each neuron. Make stimuli with retinotopic=True."
            )


@dataclass(frozen=True)
class NoCompetition(Competition):
    """Each neuron learns for itself, so that many may learn the same.

    Examples:
        >>> sim = cs.Simulation(graph, stimuli, decorrelation=cs.NoCompetition())
    """

    retinotopic: ClassVar[None] = None


@dataclass(frozen=True)
class WinnerTakeAll(Competition):
    """For each sample, `won` is 1 in the living neuron with the largest drive, and 0 elsewhere.

    Examples:
        >>> sim = cs.Simulation(graph, stimuli, cs.rules.Kohonen())  # which uses it by default
        >>> sim.step()
        >>> print(sum(neuron.won[0] for neuron in sim.neurons.values()))
        1.0
    """

    has_winners: ClassVar[bool] = True

    def select(self, network: "Network") -> None:
        u, alive = network.gather(lambda cell: cell.u), network.setup.alive
        winners = (u if alive.all() else np.where(alive[:, None], u, -np.inf)).argmax(axis=0)
        won = np.zeros_like(u)
        won[winners, np.arange(len(winners))] = 1
        network.each(lambda cell, rows: setattr(cell, "won", won[rows]))


def propose_alone(cell: "Neuron") -> None:
    cell.propose()
    cell.proposal = cell.context.constrained(cell.proposal)
