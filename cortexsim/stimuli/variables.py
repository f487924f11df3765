"""Choosing among the arrays in a .npy, .npz or .mat file."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from cortexsim._util import limits
from cortexsim.io.arrays import choose, is_numeric, read_arrays

# `read_arrays` names the members of a cell array "images.1", "images.2" and so on.
MEMBER = re.compile(r"\.\d+(?=\.|$)")


def read_variable(path: Path, variable: str | None, least: int) -> list[np.ndarray]:
    """The array that the user named, or the only matrix or stack; a cell array gives several.

    An array counts only if two of its axes have `least` entries, which rules out lists of labels
    and parameters. If none does, the list is empty.
    """
    stored: dict[str, Any] = read_arrays(path)
    arrays = {
        name: array
        for name, array in stored.items()
        if is_numeric(array) and array.ndim >= 2 and sorted(array.shape)[-2] >= least
    }
    groups: dict[str, list[str]] = {}
    for name in sorted(arrays, key=lambda name: (len(name), name)):  # So that 10 follows 9.
        groups.setdefault(MEMBER.sub("", name), []).append(name)
    if not groups:
        return []
    chosen = choose({name: arrays[group[0]] for name, group in groups.items()}, variable, path)
    return [_dense(arrays[name], path) for name in groups[chosen]]


def _dense(array: np.ndarray | sparse.sparray, path: Path) -> np.ndarray:
    if isinstance(array, np.ndarray):
        return array
    limits.require_memory(8.0 * array.shape[0] * array.shape[1], f"Reading {path}", "Use less.")
    return array.toarray()
