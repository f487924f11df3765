"""What the measures and plots need of a simulation, frozen at one moment."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import networkx as nx
import numpy as np

from cortexsim._util import checks
from cortexsim.errors import CortexsimError, DataError

if TYPE_CHECKING:
    from cortexsim.simulation import Simulation


class NotApplicable(CortexsimError):
    """A measure has no meaning for this map, as pinwheels have none on a worm."""


@dataclass(frozen=True, eq=False)
class CorticalMap:
    """A map as arrays and a graph. Rows are neurons, in `list(graph)` order.

    Attributes:
        graph: the wiring.
        weights: (neurons, dims), in whitened coordinates. A lesioned neuron's row is zero.
        filters: (neurons, pixels), the weights as they apply to pixels.
        basis: (neurons, pixels), the pattern that each neuron stands for.
        patch_shape: (height, width), or None where the stimuli are not images.
        samples: (samples, dims), whitened stimuli to measure responses on, or None.
        samples_note: where those samples come from, or why there are none.
        truth: (sources, dims), the true unmixing rows of planted sources, or None.
        planted: the graph that those sources were planted on; by default `graph`.
    """

    graph: nx.Graph
    weights: np.ndarray
    filters: np.ndarray
    basis: np.ndarray
    patch_shape: tuple[int, int] | None = None
    samples: np.ndarray | None = None
    samples_note: str = ""
    truth: np.ndarray | None = None
    planted: nx.Graph | None = None

    def __post_init__(self) -> None:
        for name in ("weights", "filters", "basis"):
            object.__setattr__(self, name, rows(name, getattr(self, name), len(self.graph)))
        if self.patch_shape is not None:
            as_images(self.basis, self.patch_shape)

    @classmethod
    def of(cls, source: "Source", *, samples: bool = True) -> "CorticalMap":
        """The map of a simulation as it stands. A map is returned as it is.

        With `samples=False` the stimuli are not fetched, which pictures do not need.
        """
        if isinstance(source, CorticalMap):
            return source
        if not hasattr(source, "stimuli"):
            raise DataError(f"Expected a Simulation or a CorticalMap, not {type(source).__name__}.")
        stimuli = source.stimuli
        probes, note = _probes(stimuli) if samples else (None, "")
        arrays = (np.array(array) for array in (source.weights, source.filters, source.basis))
        weights, filters, basis = arrays
        answer = (stimuli.truth, stimuli.planted_on) if samples else (None, None)
        return cls(
            source.graph, weights, filters, basis, stimuli.patch_shape, probes, note, *answer
        )

    @property
    def alive(self) -> np.ndarray:
        """(neurons,) booleans: False for lesioned neurons."""
        return np.asarray(self.weights.any(axis=1))

    def fields(self, field: str) -> np.ndarray:
        """The "basis" or the "filters", by name."""
        return getattr(self, checks.choice("field", field, ("basis", "filters")))


if TYPE_CHECKING:
    Source: TypeAlias = Simulation | CorticalMap


def rows(name: str, values: object, count: int | None = None) -> np.ndarray:
    """`values` as a finite 2-D array of floats, with `count` rows if that is given."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must be a 2-D array of numbers.") from error
    if array.ndim != 2 or not array.size or count not in (None, len(array)):
        wanted = "each neuron" if count is None else f"each of the {count:,} neurons"
        raise DataError(f"{name} must have a row for {wanted}, but has the shape {array.shape}.")
    if not np.isfinite(array).all():
        raise DataError(f"{name} holds NaN or infinity. Give finite numbers.")
    return array


def as_images(fields: np.ndarray, patch_shape: tuple[int, int] | None) -> np.ndarray:
    """(neurons, pixels) fields as (neurons, height, width)."""
    if patch_shape is None:
        raise NotApplicable("The stimuli are not images.")
    fields = rows("fields", fields)
    if len(patch_shape) != 2 or np.prod(patch_shape) != fields.shape[1]:
        raise DataError(
            f"Fields of {fields.shape[1]} values are not patches of shape {patch_shape}. "
            "Pass the basis or the filters, with the stimuli's patch_shape."
        )
    return fields.reshape(-1, *patch_shape)


def unit_rows(array: np.ndarray) -> np.ndarray:
    """Each row at length 1. Rows of zeros stay zero."""
    lengths = np.linalg.norm(array, axis=1, keepdims=True)
    return array / np.where(lengths > 0, lengths, 1)


def _probes(stimuli: Any) -> tuple[np.ndarray | None, str]:
    try:
        if (held_out := stimuli.held_out) is not None:
            return held_out, "Responses were measured on held-out samples."
        return (
            stimuli.samples,
            "Responses were measured on the training samples: none are held out.",
        )
    except CortexsimError as error:
        return None, f"The stimuli cannot be rebuilt. {error}"
