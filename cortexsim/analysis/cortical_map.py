"""What the measures and plots need of a simulation, frozen at one moment."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike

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
        weights: (neurons, dims), in the coordinates of the stimuli, which are usually whitened.
        filters: (neurons, pixels), the weights as they apply to pixels.
        basis: (neurons, pixels), the pattern that each neuron stands for.
        patch_shape: (height, width), or None where the stimuli are not images.
        samples: (samples, dims), stimuli to measure responses on, or None.
        samples_note: where those samples come from, or why there are none.
        truth: (sources, dims), the true unmixing rows of planted sources, or None.
        planted: the graph that those sources were planted on; by default `graph`.
        alive: (neurons,) booleans, False where lesioned; by default where the weights are zero.
        competitive: whether the weights are prototypes, of which the nearest to a sample wins.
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
    alive: np.ndarray = None  # type: ignore[assignment]
    competitive: bool = False

    def __post_init__(self) -> None:
        for name in ("weights", "filters", "basis"):
            object.__setattr__(self, name, rows(name, getattr(self, name), len(self.graph)))
        alive = self.weights.any(axis=1) if self.alive is None else self.alive
        object.__setattr__(self, "alive", node_mask(alive, len(self.graph)))
        if self.patch_shape is not None:
            as_images(self.basis, self.patch_shape)

    @classmethod
    def of(cls, source: "Source", *, samples: bool = True) -> "CorticalMap":
        """The map of a simulation as it stands. A map is returned as it is.

        With `samples=False` the stimuli are not fetched, so their source may be gone. Pictures
        do not need them, and the measures that do are skipped.
        """
        if isinstance(source, CorticalMap):
            return source
        if not hasattr(source, "stimuli"):
            raise DataError(f"Expected a Simulation or a CorticalMap, not {type(source).__name__}.")
        stimuli = source.stimuli
        cortex = cls(
            *(source.graph, source.weights, source.filters, source.basis, stimuli.patch_shape),
            alive=source.alive,
            competitive=getattr(source.rule, "drive", None) == "distance",
        )
        if not samples:
            return cortex
        shown, which = stimuli.held_out, "held-out samples"
        if shown is None:
            shown, which = stimuli.samples, "the training samples: none are held out"
        return replace(
            cortex,
            samples=shown,
            samples_note=f"Responses were measured on {which}.",
            truth=stimuli.truth,
            planted=stimuli.planted_on,
        )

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


def sample_rows(samples: ArrayLike, weights: np.ndarray, most: int | None = None) -> np.ndarray:
    """Checked samples for these weights: all, or `most` that are evenly spaced."""
    samples = np.asarray(samples)
    if samples.shape[1:] != weights.shape[1:] or not len(samples):
        raise DataError(
            f"Weights of {weights.shape[1]} dimensions need samples of shape (samples, "
            f"{weights.shape[1]}), not {samples.shape}. Weights that were learned on whitened "
            "samples need whitened samples."
        )
    if most is not None and most < len(samples):
        samples = samples[np.arange(most) * len(samples) // most]
    if not np.isfinite(samples).all():
        raise DataError("The samples hold NaN or infinity. Give finite numbers.")
    return samples


def node_mask(included: ArrayLike, nodes: int) -> np.ndarray:
    """`included` as a boolean for each node."""
    if np.shape(included) != (nodes,):
        raise DataError(
            f"The graph has {nodes:,} nodes, but values of shape {np.shape(included)} were given. "
            "Give one for each node, in list(graph) order."
        )
    return np.asarray(included, bool)
