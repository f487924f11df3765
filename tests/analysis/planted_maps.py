"""Maps built by hand, whose measures are known."""

import numpy as np

from cortexsim import analysis, topology


def gabor(angle=0, frequency=0.2, phase=0, x=0, y=0, across=2, along=3, shape=(16, 16)):
    """A flattened Gabor, with x right and y up from the middle of the patch."""
    row, column = np.indices(shape)
    place = (column - (shape[1] - 1) / 2 - x) + 1j * ((shape[0] - 1) / 2 - row - y)
    place = place * np.exp(-1j * np.radians(angle))
    envelope = np.exp(-0.5 * ((place.real / along) ** 2 + (place.imag / across) ** 2))
    return (envelope * np.cos(2 * np.pi * frequency * place.imag + np.radians(phase))).ravel()


def angle_between(first, second):
    return np.abs((np.subtract(first, second) + 90) % 180 - 90)


def map_of(graph, fields, patch_shape=(16, 16), samples=300):
    """A map that sees its stimuli unwhitened."""
    fields = np.array(fields)
    probes = np.random.default_rng(0).laplace(size=(samples, fields.shape[1]))
    return analysis.CorticalMap(graph, fields, fields, fields, patch_shape, probes)


def ordered_map(side=8):
    """A grid on which orientation and position change smoothly, and phase at random."""
    graph, rng = topology.grid(side, side), np.random.default_rng(1)
    fields = [
        gabor(
            np.degrees(np.arctan2(side / 2 - 0.5 - row, column - side / 2 + 0.5)) / 2,
            0.15 + 0.1 * row / side,
            rng.uniform(0, 360),
            x=8 * column / side - 4,
            y=4 - 8 * row / side,
        )
        for row, column in graph
    ]
    return map_of(graph, fields, samples=2000)
