"""Samples that come as a matrix, one in each row: from an array, or from a file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cortexsim import checks
from cortexsim.errors import SettingError
from cortexsim.stimuli import values
from cortexsim.stimuli.sources import Files, Raw, Record, Source


@dataclass(frozen=True, eq=False)
class GivenSamples(Source):
    """Our own read-only copies of a user's arrays."""

    kind = "array"
    samples: np.ndarray
    held_out: np.ndarray | None

    def draw(self) -> Raw:
        return self.samples, self.held_out

    def identity(self) -> object:
        return values.digest(*self.record()[1].values())

    def record(self) -> Record:
        held_out = {} if self.held_out is None else {"held_out": self.held_out}
        return {}, {"samples": self.samples, **held_out}

    @classmethod
    def restore(
        cls, meta: dict[str, Any], arrays: dict[str, np.ndarray], moved_to: Path | None
    ) -> Self:
        held_out = values.kept(arrays["held_out"]) if "held_out" in arrays else None
        return cls(values.kept(arrays["samples"]), held_out)


def own_samples(given: ArrayLike, whiten: bool, what: str, width: int | None = None) -> np.ndarray:
    """A checked, read-only copy (n, pixels). Data still to be whitened keeps all its digits."""
    rows = values.sample_rows(given, what, width)
    dtype = np.float32 if not whiten or np.can_cast(rows.dtype, np.float32) else np.float64
    return values.finite_copy(rows, dtype, what)


def patch_shape_of(shape: tuple[int, ...], given: Any) -> tuple[int, int] | None:
    """The patch shape of samples with this array shape, checked if the user gave one."""
    if given is None:
        return (shape[1], shape[2]) if len(shape) == 3 else None
    pixels = int(np.prod(shape[1:]))
    if isinstance(given, tuple | list) and len(given) == 2:
        height, width = (checks.integer("patch_shape", side, 1) for side in given)
        if height * width == pixels:
            return height, width
    raise SettingError(
        f"patch_shape must be a height and a width whose product is {pixels}, the number of "
        f"values in a sample, not {given!r}."
    )
