"""Every measure of one map, in one call."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from cortexsim._util import checks, threads
from cortexsim.analysis import matching, order, orientation_maps, pooling, quantization, responses
from cortexsim.analysis.cortical_map import CorticalMap, NotApplicable, sample_rows
from cortexsim.analysis.gabor import fit_gabors
from cortexsim.analysis.measures import Measures
from cortexsim.analysis.neighbourhood import Neighbourhood
from cortexsim.analysis.nulls import NullTest
from cortexsim.analysis.tuning import grating_tuning
from cortexsim.errors import LimitError

if TYPE_CHECKING:
    from cortexsim.analysis.cortical_map import Source

NEED_LINEAR_NEURONS = (
    *("tuning", "sparseness", "largest_cosines", "phase_modulation", "wiring_length"),
    *("basis_correlation_absolute", "basis_correlation_signed", "recovery"),
    *("energy_all_pairs", "energy_correlation", "inhibitory_energy_correlation"),
)
NEED_PROTOTYPES = ("quantization", "topographic_error", "weight_distance", "neighbour_distances")


def measure(source: "Source", seed: int = 0, *, field: str = "basis") -> Measures:
    """Run every measure that applies to a simulation or a map, and note why the rest do not.

    Args:
        seed: for the null models. The same map and seed give the same numbers.
        field: whether Gabors are fitted to the "basis" or the "filters".
    """
    cortex = CorticalMap.of(source)
    measures = Measures(cortex, field, checks.integer("seed", seed), {}, {})
    with threads.serial_blas():
        for name, compute in _plan(measures).items():
            try:
                if not cortex.alive.any():
                    raise NotApplicable("Every neuron is lesioned.")
                if cortex.competitive and name in NEED_LINEAR_NEURONS:
                    raise NotApplicable("These neurons compete by distance, and are not filters.")
                if not cortex.competitive and name in NEED_PROTOTYPES:
                    raise NotApplicable("The neurons do not compete to be nearest to a sample.")
                measures.results[name] = compute()
            except (NotApplicable, LimitError) as reason:
                measures.skipped[name] = str(reason)
    return measures


def _plan(done: Measures) -> dict[str, Callable[[], Any]]:
    """How each result is made. One that needs a skipped result is skipped for the same reason."""
    cortex, seed, fields = done.map, done.seed, done.map.fields(done.field)
    graph, weights, shape = cortex.graph, cortex.weights, cortex.patch_shape
    near = Neighbourhood.of(graph, cortex.alive)

    def samples() -> np.ndarray:
        if cortex.samples is None:
            raise NotApplicable(cortex.samples_note or "The map has no samples to respond to.")
        return cortex.samples

    @cache
    def energy() -> np.ndarray:
        return responses.energy_correlations(weights, samples())

    def inhibited() -> order.Order:
        opposed = Neighbourhood.of(graph, cortex.alive, inhibitory=True)
        if not opposed.incoming.nnz:
            raise NotApplicable("The graph has no negative edges between living neurons.")
        return order.pair_order(energy(), opposed, seed)

    def recovery() -> matching.Matching:
        if cortex.truth is None:
            raise NotApplicable("The stimuli are not planted sources.")
        return matching.recovery(weights, cortex.truth, graph, seed, planted=cortex.planted)

    def recovered_edges() -> NullTest:
        if (edges := done["recovery"].edges) is None:
            raise NotApplicable("The graph's edges cannot be set against the planted sources'.")
        return edges

    good = done.trusted
    return {
        "gabors": lambda: fit_gabors(fields, shape),
        "gabor_good_share": lambda: float(done["gabors"].good[cortex.alive].mean()),
        "tuning": lambda: grating_tuning(cortex.filters, shape),
        "sparseness": lambda: responses.sparseness(weights, samples(), seed),
        "largest_cosines": lambda: responses.largest_cosines(weights),
        "basis_correlation_absolute": lambda: order.basis_correlation(cortex.basis, near, seed),
        "basis_correlation_signed": lambda: order.basis_correlation(
            cortex.basis, near, seed, signed=True
        ),
        "energy_all_pairs": lambda: responses.mean_over_pairs(energy()),
        "energy_correlation": lambda: order.pair_order(energy(), near, seed),
        "inhibitory_energy_correlation": inhibited,
        "wiring_length": lambda: pooling.wiring_length(energy(), near, seed),
        "orientation": lambda: order.orientation_order(good("orientation"), near, seed),
        "frequency": lambda: order.frequency_order(good("frequency"), near, seed),
        "position": lambda: order.position_order(good("position"), near, seed),
        "phase": lambda: order.phase_order(good("phase"), good("orientation"), near, seed),
        "retinotopy": lambda: order.retinotopy(good("position"), near, seed),
        "phase_modulation": lambda: pooling.phase_modulation(cortex.filters, shape, near, seed),
        "retinal_orientation": lambda: order.retinal_orientation_order(
            good("orientation"), good("position"), seed
        ),
        "orientation_map": lambda: orientation_maps.orientation_map(good("orientation"), graph),
        "pinwheel_density": lambda: orientation_maps.pinwheel_density(
            good("orientation"), graph, seed
        ),
        "quantization": lambda: quantization.quantize(
            weights, sample_rows(samples(), weights, responses.MOST_SAMPLES), cortex.alive
        ),
        "topographic_error": lambda: quantization.topographic_order(
            done["quantization"], near, seed
        ),
        "weight_distance": lambda: order.weight_order(weights, near, seed),
        "neighbour_distances": lambda: quantization.neighbour_distances(weights, near),
        "recovery": recovery,
        "recovered_edges": recovered_edges,
    }
