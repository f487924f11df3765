"""Graphs to wire neurons by: generators, transforms, files, and the specs that name them all."""

from cortexsim.topology.catalogue import GENERATORS, TRANSFORMS
from cortexsim.topology.facts import Description, describe
from cortexsim.topology.layout import has_positions, positions
from cortexsim.topology.networks import (
    cliques,
    modular,
    ring,
    scale_free,
    scattered,
    small_world,
    sphere,
    unconnected,
)
from cortexsim.topology.null_models import modules, randomize
from cortexsim.topology.reading import read
from cortexsim.topology.sheets import centre_surround, grid, hexagonal, layered, patchy, torus
from cortexsim.topology.specs import absolute_spec, build, relocated_spec, spec_files, with_options
from cortexsim.topology.surfaces import flatten, piece
from cortexsim.topology.transforms import (
    largest_component,
    scale_strength,
    shuffle,
    symmetrize,
    threshold,
    unwired,
    widen,
)
from cortexsim.topology.wiring import Wiring

__all__ = [
    "GENERATORS",
    "TRANSFORMS",
    "Description",
    "Wiring",
    "absolute_spec",
    "build",
    "centre_surround",
    "cliques",
    "describe",
    "flatten",
    "grid",
    "has_positions",
    "hexagonal",
    "largest_component",
    "layered",
    "modular",
    "modules",
    "patchy",
    "piece",
    "positions",
    "randomize",
    "read",
    "relocated_spec",
    "ring",
    "scale_free",
    "scale_strength",
    "scattered",
    "shuffle",
    "small_world",
    "spec_files",
    "sphere",
    "symmetrize",
    "threshold",
    "torus",
    "unconnected",
    "unwired",
    "widen",
    "with_options",
]
