"""The weights that a simulation starts from."""

import numpy as np
from numpy.typing import ArrayLike

from cortexsim._util import threads
from cortexsim.engine.orthogonal import orthonormalized
from cortexsim.engine.setup import Setup, Stream
from cortexsim.errors import SettingError
from cortexsim.learning import length, unit


def starting_weights(setup: Setup, given: ArrayLike | None) -> np.ndarray:
    """Unit rows: those given, or random ones that depend only on the seed and their shape."""
    shape = len(setup.wiring), setup.stimuli.dims
    if given is None:
        noise = np.random.default_rng([setup.seed, Stream.WEIGHTS]).normal(size=shape)
        with threads.serial_blas():
            return unit(orthonormalized(noise))
    try:
        weights = np.asarray(given).astype(float, order="C", casting="same_kind")
    except (TypeError, ValueError) as error:
        raise SettingError(f"initial_weights must be an array of real numbers: {error}") from error
    if weights.shape != shape:
        raise SettingError(
            f"initial_weights must have the shape (neurons, dims) = {shape}, not {weights.shape}."
        )
    with np.errstate(over="ignore"):
        lengths = length(weights)
    if not (np.isfinite(lengths) & (lengths > 1e-100)).all():
        raise SettingError("initial_weights must be finite, with no row of zeros.")
    return weights if np.abs(lengths - 1).max() < 1e-12 else weights / lengths
