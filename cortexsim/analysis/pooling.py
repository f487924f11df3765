"""What a map's layout is good for: pools that ignore phase, and short wires."""

import numpy as np
from scipy import sparse

from cortexsim._util import limits, threads
from cortexsim.analysis import order, tuning
from cortexsim.analysis.cortical_map import NotApplicable, sample
from cortexsim.analysis.neighbourhood import MOST_PAIRS, Graph, Neighbourhood
from cortexsim.analysis.nulls import NullTest

PARTNERS = 4


def phase_modulation(
    filters: np.ndarray, patch_shape: tuple[int, int] | None, graph: Graph, seed: int = 0
) -> NullTest:
    """How much the energy that a neuron pools swings as its best grating drifts, on average.

    The pool is the neuron and those it receives from. With c each one's complex response to the
    grating, the swing over the mean is |Σ c²| / Σ |c|²: 1 for one neuron, 0 for a quadrature pair.

    Examples:
        >>> test = cs.analysis.phase_modulation(sim.filters, sim.stimuli.patch_shape, sim.graph)
    """
    images = tuning.striped_images(filters, patch_shape)
    if images.shape[1] > 1:
        raise NotApplicable("The gratings have a single channel, and these fields have more.")
    images = images[:, 0]
    near = Neighbourhood.of(graph, images.any(axis=(1, 2)))
    near.edges()
    gratings, best = np.unique(np.c_[tuning.best_gratings(images)], axis=0, return_inverse=True)
    limits.require_memory(8 * len(gratings) * len(images), "Gratings", "Use fewer neurons.")
    over_rows, over_columns = tuning.waves(images.shape, *gratings.T)
    drifting = (over_rows[:, :, None] * over_columns[:, None, :]).reshape(len(gratings), -1)
    flat = (images / np.abs(images).max()).reshape(len(images), -1)
    squares = drifting.astype(np.complex64) @ flat.T.astype(np.complex64)
    squares **= 2

    # The neuron itself counts as much as an average edge.
    incoming = near.incoming @ sparse.diags_array(near.members / near.incoming.data.mean())
    pools = sparse.csr_array(incoming + sparse.eye_array(len(images)))
    owners = np.flatnonzero(near.members & (np.diff(pools.indptr) > 1))
    owners = owners[sample(len(owners), max(1, MOST_PAIRS * len(images) // pools.nnz))]
    pools = pools[owners]
    owner_of, starts = np.repeat(owners, np.diff(pools.indptr)), pools.indptr[:-1]

    def modulation(maps: np.ndarray) -> np.ndarray:
        terms = squares[best.ravel()[maps[:, owner_of]], maps[:, pools.indices]] * pools.data
        swing, mean = (np.add.reduceat(part, starts, axis=1) for part in (terms, np.abs(terms)))
        return (np.abs(swing) / np.maximum(mean, 1e-300)).mean(axis=1)

    return near.test(modulation, pools.nnz, seed)


def wiring_length(similarity: np.ndarray, graph: Graph, seed: int = 0) -> NullTest:
    """The hops from a neuron to the four most like it, by a (neurons, neurons) similarity.

    A partner that cannot be reached counts as one hop beyond the longest path.

    Examples:
        >>> hops = cs.analysis.wiring_length(abs(sim.basis @ sim.basis.T), sim.graph).observed
    """
    similarity, near = order.square(similarity, graph)
    near.edges()
    count = min(PARTNERS, (int(near.members.sum()) - 1) // 2)
    sources = np.flatnonzero(near.members[near.sources])
    if not count or not len(sources):
        raise NotApplicable("There are fewer than three living neurons.")
    partners = np.empty((len(similarity), count), int)
    for some in threads.slices(len(similarity), 256):
        block = np.where(near.members, similarity[some], -np.inf)
        np.fill_diagonal(block[:, some], -np.inf)
        partners[some] = np.argpartition(-block, count, axis=1)[:, :count]
    reached = np.isfinite(near.hops)
    hops = np.where(reached, near.hops, near.hops[reached].max() + 1)

    def length(maps: np.ndarray) -> np.ndarray:
        each = np.arange(len(maps))[:, None]
        node_of = np.empty_like(maps)
        node_of[each, maps] = np.arange(maps.shape[1])
        ends = node_of[each[:, :, None], partners[maps[:, near.sources[sources]]]]
        return hops[sources[:, None], ends].mean(axis=(1, 2))

    return near.test(length, count * len(sources), seed)
