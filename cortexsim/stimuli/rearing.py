"""Altered worlds to rear a map in. Each function maps an image (height, width) to another."""

import numpy as np
from scipy import fft

STRIPE_BANDWIDTH = np.radians(12.0)
STRIPE_LEAK = 0.0


def striped(image: np.ndarray, degrees: float) -> np.ndarray:
    """Keep the contours near one orientation: 0 is horizontal, and angles run anticlockwise."""
    height, width = image.shape
    # Mirrored margins keep the jump between opposite borders from ringing through the picture.
    margin = 32
    padded = np.pad(image, margin, mode="symmetric")
    size = [fft.next_fast_len(n, real=True) for n in padded.shape]
    down, right = fft.fftfreq(size[0])[:, None], fft.rfftfreq(size[1])
    # A contour lies at right angles to its wave vector, and rows count downwards.
    away = (np.arctan2(-down, right) - np.radians(degrees)) % np.pi - np.pi / 2
    gain = STRIPE_LEAK + np.exp(-0.5 * (away / STRIPE_BANDWIDTH) ** 2)
    filtered = fft.irfft2(fft.rfft2(padded, size) * gain, size)
    return filtered[margin : margin + height, margin : margin + width]


def scrambled(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Keep the amplitude spectrum and draw the phases at random, which leaves no edges."""
    # The phases of white noise have the symmetry that a real image needs.
    noise = fft.rfft2(rng.standard_normal(image.shape))
    return fft.irfft2(np.abs(fft.rfft2(image)) * noise / np.abs(noise), image.shape)
