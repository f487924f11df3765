"""Choosing among the arrays in a .npy, .npz or .mat file."""

from pathlib import Path

import numpy as np

from cortexsim import checks
from cortexsim.errors import DataError


def read_variables(path: Path) -> dict[str, np.ndarray]:
    """The dense arrays in a file, by name."""
    from cortexsim.files.arrays import read_arrays

    return {name: a for name, a in read_arrays(path).items() if isinstance(a, np.ndarray)}


def choose_variable(found: dict[str, np.ndarray], variable: str | None, path: Path) -> np.ndarray:
    """The only candidate, or the one that the user named."""
    if variable is not None:
        return found[checks.choice(f"variable of {path}:", variable, found)]
    if len(found) > 1:
        listed = ", ".join(f"{name} {array.shape}" for name, array in found.items())
        raise DataError(f"{path} holds several arrays: {listed}. Name one with variable=.")
    return next(iter(found.values()))
