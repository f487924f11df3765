"""Who is next to whom, how far apart the rest are, and shuffles of neurons among nodes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from cortexsim._util import threads
from cortexsim.analysis import nulls
from cortexsim.analysis.cortical_map import NotApplicable, node_mask
from cortexsim.topology.wiring import Wiring

MOST_SOURCES = 400
MOST_PAIRS = 20_000
VALUES_AT_ONCE = 2**16

Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """A graph as the measures see it. They take this or a graph; making it once saves time.

    Attributes:
        incoming: sparse (nodes, nodes), the positive weights of living neurons' incoming edges.
        members: (nodes,) booleans, the neurons that are measured. The rest still carry paths.
        sources: the nodes that distances are known from: all, or a fixed sample of a large graph.
        hops: (sources, nodes), edges on the shortest path in either direction; inf if none.
    """

    incoming: sparse.csr_array
    members: np.ndarray
    sources: np.ndarray
    hops: np.ndarray

    @classmethod
    def of(
        cls, graph: "Graph", alive: ArrayLike | None = None, *, inhibitory: bool = False
    ) -> "Neighbourhood":
        """Neighbours are joined by a positive edge, or with `inhibitory` by a negative one."""
        if isinstance(graph, Neighbourhood):
            return graph if alive is None else graph.among(alive)
        wiring = Wiring.of(graph)
        living = np.ones(len(wiring), bool) if alive is None else node_mask(alive, len(wiring))
        wiring = wiring.among(living)
        signs = np.sign(wiring.incoming.data)
        incoming = abs(wiring.keeping(signs == (-1 if inhibitory else 1)).incoming)
        incoming.data /= incoming.data.max(initial=0)
        sources = np.flatnonzero(living)
        sources = sources[sample(len(sources), MOST_SOURCES)]
        hops = dijkstra(incoming, directed=False, unweighted=True, indices=sources)
        return cls(incoming, living, sources, hops)

    @cached_property
    def links(self) -> sparse.csr_array:
        """Sparse (nodes, nodes): the summed weights between two neurons, in both directions."""
        return sparse.csr_array(self.incoming + self.incoming.T)

    def joined(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Whether each pair of nodes are neighbours, for two index arrays of one shape."""
        return (self.links[first.ravel(), second.ravel()] > 0).reshape(first.shape)

    def among(self, included: ArrayLike) -> "Neighbourhood":
        """The same graph, with only some of its members measured."""
        return replace(self, members=self.members & node_mask(included, len(self.members)))

    def edges(self) -> Pairs:
        """Neighbouring members: (first, second, weight), the weights adding up to 1."""
        if not self.incoming.nnz:
            raise NotApplicable("The graph has no positive edges between living neurons.")
        links = sparse.triu(self.links, format="coo")
        kept = np.flatnonzero(self.members[links.row] & self.members[links.col])
        if not len(kept):
            raise NotApplicable("No two neighbours can both be measured: too few fits are good.")
        kept = kept[sample(len(kept), MOST_PAIRS)]
        return links.row[kept], links.col[kept], links.data[kept] / links.data[kept].sum()

    def pairs(self) -> Pairs:
        """Each pair of members with a source in it, once: (first, second, hops)."""
        nodes = np.arange(len(self.members))
        repeats = np.isin(nodes, self.sources) & (nodes <= self.sources[:, None])
        row, second = np.nonzero(self.members[self.sources, None] & self.members & ~repeats)
        if not len(row):
            raise NotApplicable("Too few neurons can be measured.")
        return self.sources[row], second, self.hops[row, second]

    def test(
        self, statistic: Callable[[np.ndarray], np.ndarray], cost: int, seed: int
    ) -> nulls.NullTest:
        """Test a statistic against shuffles of the members among their nodes.

        `statistic` takes (maps, nodes), the neuron at each node, and gives a number for each map.
        It looks at about `cost` values of each, which sets how many maps it is given at once.
        """
        rng, nodes = nulls.generator(seed), np.arange(len(self.members))
        null = []
        for some in threads.slices(nulls.DRAWS, max(1, VALUES_AT_ONCE // max(cost, len(nodes)))):
            maps = np.tile(nodes, (some.stop - some.start, 1))
            maps[:, self.members] = rng.permuted(maps[:, self.members], axis=1)
            null.append(statistic(maps))
        return nulls.against(statistic(nodes[None])[0], np.concatenate(null))


Graph: TypeAlias = nx.Graph | Neighbourhood


def sample(count: int, most: int) -> np.ndarray:
    """Indices of all `count` things, or of a fixed random sample that knows nothing of the map."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
