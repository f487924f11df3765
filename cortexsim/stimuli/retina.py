"""The retina: it flattens the images' spectrum and evens out their contrast.

Arrays are (planes, height, width). Cosine transforms treat an image as mirrored at its borders,
which is how scenes that reach past a border see it too.
"""

import numpy as np
from scipy import fft, ndimage

# In cycles a pixel. Above it, a photograph holds mostly noise and aliasing.
CUTOFF = 0.4
# Contrast is measured over a Gaussian of this many pixels, and never taken for less than FLOOR.
CONTRAST_REACH, FLOOR = 3.0, 1.5
RINGS = 100
# Luminance, red against green and blue against yellow. The last two get half the bandwidth.
OPPONENTS = np.array([[1, 1, 1], [1, -1, 0], [-1, -1, 2]]) / np.sqrt([[3], [2], [6]])
BANDWIDTHS = np.array([1, 0.5, 0.5])


def ring_powers(image: np.ndarray, colour: bool) -> np.ndarray:
    """The mean power at each spatial frequency: (3, rings) in colour, and otherwise (1, rings)."""
    rings = (_frequencies(image.shape) * RINGS).astype(int).ravel()
    counts = np.bincount(rings, minlength=RINGS)
    power = _spectrum(image, colour) ** 2
    power = power if colour else power.mean(axis=0, keepdims=True)
    present = np.flatnonzero(counts)
    means = [np.bincount(rings, plane.ravel())[present] / counts[present] for plane in power]
    return np.array([np.interp(np.arange(RINGS), present, mean) for mean in means])


def seen(image: np.ndarray, powers: np.ndarray, colour: bool) -> np.ndarray:
    """What leaves the retina, given the mean `ring_powers` of all the images. Its variance is 1."""
    frequency = _frequencies(image.shape)
    bandwidths = BANDWIDTHS if colour else np.ones(1)
    gains = [
        np.exp(-((frequency / (CUTOFF * bandwidth)) ** 12))
        / np.sqrt(np.interp(frequency * RINGS - 0.5, np.arange(RINGS), power) + 1e-8 * powers.max())
        for bandwidth, power in zip(bandwidths, powers, strict=True)
    ]
    white = fft.idctn(
        _spectrum(image, colour) * np.array(gains, np.float32), axes=(1, 2), norm="ortho"
    )
    energy = ndimage.gaussian_filter(white**2, CONTRAST_REACH, axes=(1, 2))
    each = (1, 2) if colour else None
    white /= np.sqrt(energy + FLOOR * energy.mean(axis=each, keepdims=True) + 1e-12)
    # A narrower band at the same height has less variance.
    white *= bandwidths[:, None, None] / (white.std(axis=each, keepdims=True) + 1e-12)
    return np.einsum("oc,ohw->chw", OPPONENTS, white) if colour else white


def doubled(image: np.ndarray) -> np.ndarray:
    """The image with twice the pixels each way, between which straight lines interpolate well."""
    size = [2 * side for side in image.shape[1:]]
    return np.asarray(2 * fft.idctn(_spectrum(image, False), s=size, axes=(1, 2), norm="ortho"))


def _spectrum(image: np.ndarray, colour: bool) -> np.ndarray:
    planes = np.einsum("oc,chw->ohw", OPPONENTS, image) if colour else image
    return np.asarray(fft.dctn(planes.astype(np.float32), axes=(1, 2), norm="ortho"))


def _frequencies(shape: tuple[int, ...]) -> np.ndarray:
    down, right = (np.arange(side) / (2 * side) for side in shape[1:])
    return np.hypot(down[:, None], right)
