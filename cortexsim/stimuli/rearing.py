"""Altered worlds to rear a map in. Each function maps an image (height, width) to another."""

import numpy as np
from scipy import fft

# The standard deviation of the orientations that stripe rearing lets through.
STRIPE_BANDWIDTH = np.radians(15.0)
# What is left of the other orientations. It keeps the patches at full rank.
STRIPE_LEAK = 0.05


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
    # The Fourier transform joins opposite borders, and the jump there would turn into horizontal
    # and vertical streaks. Take out the smooth image that has that jump (Moisan, 2011).
    jumps = np.zeros_like(image)
    for jump, seen in ((jumps, image), (jumps.T, image.T)):
        jump[0] += seen[-1] - seen[0]
        jump[-1] -= seen[-1] - seen[0]
    down, right = fft.fftfreq(image.shape[0])[:, None], fft.rfftfreq(image.shape[1])
    laplacian = 2 * np.cos(2 * np.pi * down) + 2 * np.cos(2 * np.pi * right) - 4
    laplacian[0, 0] = 1
    amplitudes = np.abs(fft.rfft2(image) - fft.rfft2(jumps) / laplacian)
    # The phases of white noise have the symmetry that a real image needs.
    noise = fft.rfft2(rng.standard_normal(image.shape))
    return fft.irfft2(amplitudes * noise / np.abs(noise), image.shape)
