"""The built-in photographs: five that scikit-image distributes under CC0."""

import functools

import numpy as np

from cortexsim.stimuli import values

# Each one's function in skimage.data, and the SHA-256 of its file, which fingerprints hold.
PHOTOGRAPHS = {
    "camera": "b0793d2adda0fa6ae899c03989482bff9a42d3d5690fc7e3648f2795d730c23a",
    "chelsea": "596aa1e7cb875eb79f437e310381d26b338a81c2da23439704a73c4651e8c4bb",
    "coffee": "cc02f8ca188b167c775a7101b5d767d1e71792cf762c33d6fa15a4599b5a8de7",
    "grass": "b6b6022426b38936c43a4ac09635cd78af074e90f42ffa8227ac8b7452d39f89",
    "gravel": "c48615b451bf1e606fbd72c0aa9f8cc0f068ab7111ef7d93bb9b0f2586440c12",
}
# The digest of those files' pixels. It tells if scikit-image ever replaces a photograph.
PIXELS = "2afc92a916bd0495e64e2dfa53682e68bbda7f2549c97c67436b5b64dc9f6179"


@functools.cache
def stacks() -> list[np.ndarray]:
    """Each photograph as a stack of one image."""
    from skimage import data

    return [values.frozen(getattr(data, name)()[None]) for name in PHOTOGRAPHS]
