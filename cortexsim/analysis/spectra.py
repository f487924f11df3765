"""What each neuron prefers, read off its field's spectrum. Unlike a fit, this cannot fail."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import fft

from cortexsim._util import threads
from cortexsim.analysis.brief import Brief
from cortexsim.analysis.tuning import pixel_axes, striped_images

NEURONS_AT_ONCE = 256


@dataclass(frozen=True, eq=False, repr=False)
class Preferences(Brief):
    """Means over each field's energy, in all its channels. They are NaN for a blank field.

    Attributes:
        orientation: (neurons,) of the stripes, in degrees anticlockwise from horizontal.
        selectivity: (neurons,) 0 if all orientations have equal energy, and 1 if one has it all.
        frequency: (neurons,) cycles per pixel.
        position: (neurons, 2) pixels right of and above the middle of the neuron's window.
    """

    orientation: np.ndarray
    selectivity: np.ndarray
    frequency: np.ndarray
    position: np.ndarray


def spectral_preferences(fields: np.ndarray, patch_shape: tuple[int, int] | None) -> Preferences:
    """The preferences of (neurons, channels × pixels) fields.

    Examples:
        >>> found = cs.analysis.spectral_preferences(sim.basis, sim.stimuli.patch_shape)
    """

    def moments(images: np.ndarray) -> np.ndarray:
        transform, waves = spectra(images)
        power = (np.abs(transform) ** 2).sum(axis=1)
        turn, energy = mean_turn(power, waves), (images**2).sum(axis=1)
        x, y = pixel_axes(images.shape)
        return np.c_[
            np.degrees(np.angle(turn)) / 2 % 180,
            np.abs(turn),
            power @ np.abs(waves) / power.sum(axis=1),
            np.c_[energy.sum(axis=1) @ x, energy.sum(axis=2) @ y],
        ]

    found = for_each_field(moments, striped_images(fields, patch_shape))
    return Preferences(found[:, 0], found[:, 1], found[:, 2], found[:, 3:])


def for_each_field(measure: Callable[[np.ndarray], np.ndarray], images: np.ndarray) -> np.ndarray:
    """`measure` of (neurons, channels, height, width) fields, a few at a time and at length 1.

    It gives a row for each field, which for a blank field is NaN.
    """

    def some_fields(some: slice) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):
            scaled = images[some] / np.abs(images[some]).max(axis=(1, 2, 3), keepdims=True)
            scaled = scaled.astype(np.float32)
            scaled /= np.sqrt((scaled**2).sum(axis=(1, 2, 3), keepdims=True))
            return np.where(np.isfinite(scaled[:, :1, 0, 0]), measure(scaled), np.nan)

    pieces = threads.slices(len(images), NEURONS_AT_ONCE)
    return np.concatenate(list(threads.in_order(some_fields, pieces)), dtype=float)


def spectra(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(neurons, channels, waves) Fourier transforms, and each wave's frequency as x + iy.

    Of two opposite waves only one is kept, so it counts for both.
    """
    size = 2 * max(images.shape[2:])
    transform = fft.rfft2(images, (size, size))
    transform[..., 1:-1] *= np.sqrt(2)
    waves = fft.rfftfreq(size) - 1j * fft.fftfreq(size)[:, None]
    return transform.reshape(*images.shape[:2], -1), waves.ravel().astype(np.complex64)


def mean_turn(power: np.ndarray, waves: np.ndarray) -> np.ndarray:
    """The mean of exp(2iθ) over (..., waves) power. Stripes lie at a right angle to their wave."""
    turn = -((waves / np.maximum(np.abs(waves), 1e-9)) ** 2)
    return (power @ turn.real + 1j * (power @ turn.imag)) / power.sum(axis=-1)
