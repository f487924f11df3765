"""Measures of a cortical map, each a function of arrays and a graph, and their null models.

The examples here and in `cortexsim.plot` use the names below. Those about columns and eyes use
`sheet`, the measures of a finished `cortexsim run squint --out squint`.

Examples:
    >>> import numpy as np
    >>> import cortexsim as cs
    >>> stimuli = cs.Stimuli.from_images(patch=10, count=10_000, dims=36)
    >>> sim = cs.Simulation(cs.topology.grid(6, 6), stimuli)
    >>> outcome = sim.run(80)
    >>> measures = cs.analysis.measure(sim)
    >>> sheet = cs.analysis.measure(cs.load("squint/result.npz"))  # doctest: +SKIP
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
