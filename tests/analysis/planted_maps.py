"""Maps built by hand, whose measures are known."""

import numpy as np

from cortexsim import analysis, topology
from cortexsim.stimuli.layout import Layout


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


def gabors(count, **parameters):
    """(count, 144) Gabors in windows of 12×12. A parameter may have a value for each."""
    parameters = {"across": 1.5, "along": 2.2, "frequency": 0.25} | parameters
    columns = {
        key: np.broadcast_to(value, count)[:, None, None] for key, value in parameters.items()
    }
    return gabor(**columns, shape=(12, 12)).reshape(count, -1)


def lattice(points, wavelength):
    """Orientations with four pinwheels in each square of one wavelength."""
    x, y = 2 * np.pi * (points[:, :2] + 0.3).T / wavelength
    return np.degrees(np.angle(np.cos(x) + 1j * np.cos(y))) / 2 % 180


def layout(kind, frames=3):
    return Layout(kind, (2 if kind == "eyes" else frames, 12, 12))


def sheet_of(graph, *channels, kind=None):
    """A retinotopic map with three neurons to a pixel, and these fields in each channel."""
    fields, centres = np.hstack(channels), topology.positions(graph)[:, :2] / 3
    return analysis.CorticalMap(
        graph, *[fields] * 3, (12, 12), layout=kind and layout(kind, len(channels)), centres=centres
    )
