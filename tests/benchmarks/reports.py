"""The time and memory that the whole report of a retinotopic sheet takes, as the sheet grows.

python tests/benchmarks/reports.py
"""

import dataclasses
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from jobs import row, timed

import cortexsim as cs

# isort: split
from analysis.planted_maps import gabors, sheet_of


def sheet(side):
    """Gabors on a map of band-passed noise, which costs as much to report as a learned one."""
    rng, frequency = np.random.default_rng(0), np.hypot(*np.meshgrid(*[np.fft.fftfreq(side)] * 2))
    noise = rng.normal(size=(side, side, 2)) @ [1, 1j] * np.exp(-((64 * frequency - 4) ** 2))
    angles, count = np.angle(np.fft.ifft2(noise), deg=True).ravel() / 2, side**2
    fields = gabors(count, angle=angles, phase=rng.uniform(0, 360, count))
    fields += rng.normal(0, 0.05, fields.shape)
    cortex = sheet_of(cs.topology.grid(side, side, neighbours=4, radius=2), fields)
    return dataclasses.replace(cortex, drives=rng.laplace(size=(len(cortex.probed), 4000)))


def cost(side):
    """Seconds, peak bytes and the page's bytes."""
    cortex = sheet(side)
    with tempfile.TemporaryDirectory() as folder:
        seconds = timed(lambda: cs.report.write(cortex, folder))[1]
        tracemalloc.start()
        cs.report.write(dataclasses.replace(cortex), folder)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([seconds, peak, (Path(folder) / "report.html").stat().st_size])


if __name__ == "__main__":
    cost(10)  # Loads the libraries.
    small, large = cost(100), cost(316)
    for what, (seconds, peak, page) in [("100×100", small), ("316×316", large)]:
        row(
            f"report of {what}",
            f"{seconds:.1f} s, {peak / 1e6:.0f} MB",
            f"page {page / 1e6:.1f} MB",
        )
    time, memory, _ = large / small
    row("ten times the neurons", f"{time:.1f}× the time", f"{memory:.1f}× the memory")
