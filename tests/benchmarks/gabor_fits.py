"""Fitting 256 Gabors of 16×16, against a loop of scipy's least_squares.

python tests/benchmarks/gabor_fits.py [FOLDER_OF_IMAGES]
"""

import sys
import time

import numpy as np
from scipy.optimize import least_squares

import cortexsim as cs
from cortexsim.analysis import fit_gabors

SIZE = 16
ROW, COLUMN = np.indices((SIZE, SIZE)).reshape(2, -1)


def residuals(parameters, field):
    column, row, direction, frequency, width, length, amplitude, phase, offset = parameters
    u = (COLUMN - column) * np.cos(direction) + (ROW - row) * np.sin(direction)
    v = (ROW - row) * np.cos(direction) - (COLUMN - column) * np.sin(direction)
    envelope = np.exp(-0.5 * ((u / width) ** 2 + (v / length) ** 2))
    return amplitude * envelope * np.cos(2 * np.pi * frequency * u + phase) + offset - field


def r2_by_least_squares(field):
    """One fit with numerical derivatives, started at the centroid and the spectral peak."""
    field = (field - field.mean()) / field.std()
    mass = field**2 / np.sum(field**2)
    column, row = mass @ COLUMN, mass @ ROW
    spectrum = np.fft.fft2(field.reshape(SIZE, SIZE), (64, 64))
    peak = np.unravel_index(np.abs(spectrum).argmax(), spectrum.shape)
    down, right = np.fft.fftfreq(64)[list(peak)]
    phase = np.angle(spectrum[peak]) + 2 * np.pi * (right * column + down * row)
    start = [column, row, np.arctan2(down, right), np.hypot(down, right), 2.5, 3.5]
    fit = least_squares(residuals, [*start, np.abs(field).max(), phase, 0], args=(field,))
    return 1 - 2 * fit.cost / field.size


def timed(work):
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def compare(name, fields):
    ours, our_time = timed(lambda: fit_gabors(fields, (SIZE, SIZE)).r2)
    theirs, their_time = timed(lambda: [r2_by_least_squares(field) for field in fields])
    print(
        f"{name}: fit_gabors {our_time:.2f} s, median R² {np.median(ours):.4f}; "
        f"least_squares {their_time:.2f} s, median R² {np.median(theirs):.4f}; "
        f"{their_time / our_time:.1f}× faster (target 5×)"
    )


def main(images=None):
    stimuli = cs.Stimuli.from_images(images, patch=SIZE, count=50_000, dims=256, remove_dc=False)
    sim = cs.Simulation(cs.topology.grid(16, 16), stimuli, precision="float32")
    sim.run()
    compare("256 basis functions", sim.basis)
    compare("256 filters", sim.filters)


if __name__ == "__main__":
    main(*sys.argv[1:])
