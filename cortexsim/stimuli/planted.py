"""Planted topographic sources: a known answer for any graph.

The model is that of Hyvärinen, Hoyer and Inki (Neural Computation 13, 2001). Each node draws an
independent activity u ≥ 0. Source k is Gaussian, with a variance that pools the activities of
k and of the nodes that it receives from. So the sources are uncorrelated, but neighbours'
energies are not.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import networkx as nx
import numpy as np
from scipy import sparse

from cortexsim._util import checks, limits, threads
from cortexsim.stimuli import values
from cortexsim.stimuli.sources import HELD_OUT, Raw, Record, Source
from cortexsim.topology.wiring import Wiring

SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True, eq=False)
class Planted(Source):
    """Mixed sources. `pools[k, i]` (sparse) is the weight of i's activity in k's variance."""

    kind = "planted"
    pools: sparse.csr_array
    count: int
    seed: int
    kurtosis: float

    @classmethod
    def on(cls, graph: nx.Graph, count: int, seed: int, sharing: float, kurtosis: float) -> Self:
        count = checks.integer("count", count, 1)
        limits.require_within("samples", count, "Lower count.")
        sharing = checks.number("sharing", sharing, 0, 100)
        wiring = Wiring.of(graph)
        limits.require_within("values in a sample", len(wiring), "Use a smaller graph.")
        # A variance cannot be negative, so inhibitory edges share nothing.
        received = wiring.keeping(wiring.incoming.data > 0).incoming
        if received.nnz:
            received.data /= received.data.max()
            received.data *= sharing / received.data.mean()
        pools = sparse.csr_array(received + sparse.eye_array(len(wiring)))
        pools.sort_indices()
        seed, kurtosis = checks.integer("seed", seed), checks.number("kurtosis", kurtosis, 0.1, 100)
        return cls(pools, count, seed, kurtosis)

    @property
    def sources(self) -> int:
        return int(self.pools.shape[0])

    def graph(self) -> nx.DiGraph:
        graph = nx.from_scipy_sparse_array(self.pools.T, create_using=nx.DiGraph)
        graph.remove_edges_from(list(nx.selfloop_edges(graph)))
        return graph

    @cached_property
    def mixing(self) -> np.ndarray:
        """A random rotation (sources, sources); a raw sample is `sources @ mixing`."""
        limits.require_memory(4 * 8 * self.sources**2, "Mixing the sources", "Use a smaller graph.")
        gaussian = np.random.default_rng([self.seed, 0]).standard_normal(self.pools.shape)
        with threads.serial_blas():
            rotation, triangle = np.linalg.qr(gaussian)
        return values.frozen(rotation * np.sign(triangle.diagonal()))

    def draw(self) -> Raw:
        held_count = min(HELD_OUT, self.count)
        limits.require_memory(
            4 * (self.count + held_count) * self.sources,
            f"{self.count:,} samples of {self.sources:,} sources",
            "Lower count.",
        )
        return self._mixed(self.count, stream=1), self._mixed(held_count, stream=2)

    def _mixed(self, count: int, stream: int) -> np.ndarray:
        # A Gaussian whose variance has mean 1 and variance v has an excess kurtosis of 3v.
        # These gamma shapes give that v wherever a node's neighbours have pools like its own.
        shapes = 3 / self.kurtosis * self.pools.power(2).sum(axis=1) / self.pools.sum(axis=1) ** 2
        mean_variances = (self.pools @ shapes)[:, None]
        mixing = self.mixing
        raw = np.empty((count, self.sources), np.float32)

        def fill(block: slice) -> None:
            rng = np.random.default_rng([self.seed, stream, block.start])
            size = (self.sources, block.stop - block.start)
            variances = self.pools @ rng.standard_gamma(shapes[:, None], size) / mean_variances
            raw[block] = (np.sqrt(variances) * rng.standard_normal(size)).T @ mixing

        list(threads.in_order(fill, values.blocks(count, self.sources)))
        return raw

    def identity(self) -> object:
        meta, arrays = self.record()
        return [meta, values.digest(*(array.astype(float) for array in arrays.values()))]

    def record(self) -> Record:
        meta = {"count": self.count, "seed": self.seed, "kurtosis": self.kurtosis}
        return meta, {f"pools_{part}": getattr(self.pools, part).copy() for part in SPARSE_PARTS}

    @classmethod
    def restore(
        cls, meta: dict[str, Any], arrays: dict[str, np.ndarray], moved_to: Path | None
    ) -> Self:
        parts = tuple(arrays[f"pools_{part}"] for part in SPARSE_PARTS)
        pools = sparse.csr_array(parts, shape=(len(parts[2]) - 1,) * 2, copy=True)
        pools.check_format()
        return cls(pools, **meta)
