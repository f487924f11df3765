"""The generators and transforms that a spec can name. Add a line here to add one."""

from collections.abc import Callable
from typing import NamedTuple

import networkx as nx

from cortexsim.topology import networks, null_models, sheets, surfaces, transforms


class Entry(NamedTuple):
    """A function as specs, help texts and menus know it.

    `sizes` says how many numbers a generator's size may have. They are the function's first
    arguments, and the rest are its options.
    """

    function: Callable[..., nx.Graph]
    example: str
    description: str
    sizes: tuple[int, ...] = (2,)


GENERATORS = {
    entry.example.partition(":")[0]: entry
    for entry in (
        Entry(sheets.grid, "grid:12x12", "a square sheet with 8 neighbours"),
        Entry(sheets.torus, "torus:12x12", "a grid whose opposite sides are joined"),
        Entry(sheets.hexagonal, "hex:12x12", "a hexagonal sheet with 6 neighbours"),
        Entry(networks.ring, "ring:64", "a circle with 2 neighbours", (1,)),
        Entry(sheets.layered, "layers:7x7x3", "stacked grids, joined in columns", (2, 3)),
        Entry(networks.sphere, "sphere:162", "a closed surface with about 6 neighbours", (1,)),
        Entry(networks.scattered, "scattered:144", "random places, near cells wired", (1,)),
        Entry(sheets.centre_surround, "centre-surround:12x12", "near excitation, far inhibition"),
        Entry(sheets.patchy, "patchy:12x12", "a grid with clustered long-range edges, as in V1"),
        Entry(networks.small_world, "small-world:12x12", "a lattice with random shortcuts", (1, 2)),
        Entry(networks.scale_free, "scale-free:144", "a few hubs and many small nodes", (1,)),
        Entry(networks.modular, "modular:9x16", "dense groups, sparsely joined"),
        Entry(networks.cliques, "cliques:36x4", "fully wired groups, not joined"),
        Entry(networks.unconnected, "none:12x12", "no edges", (1, 2)),
    )
}

TRANSFORMS = {
    entry.example[1:].partition("=")[0]: entry
    for entry in (
        Entry(transforms.shuffle, "+shuffle", "random wiring with the same degrees"),
        Entry(null_models.randomize, "+null=degrees", "a null model that keeps this"),
        Entry(transforms.symmetrize, "+symmetrize", "the mean of the two directions"),
        Entry(transforms.threshold, "+threshold=3", "only edges of at least this absolute weight"),
        Entry(transforms.widen, "+widen=2", "edges to all within this many hops"),
        Entry(transforms.largest_component, "+largest", "only the largest component"),
        Entry(surfaces.piece, "+piece=1500", "only so many nodes, around one (,around=NUMBER)"),
        Entry(surfaces.flatten, "+flatten", "a piece of a surface unfolded onto a plane"),
        Entry(transforms.scale_strength, "+strength=8", "weights scaled to this mean in-strength"),
        Entry(transforms.unwired, "+unwired", "the same neurons without edges"),
    )
}
