"""How the values of a sample are arranged: channels × height × width."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cortexsim._util import checks
from cortexsim.errors import SettingError
from cortexsim.stimuli.matrices import patch_shape_of

NAMED = {"grey": ("grey",), "eyes": ("left", "right"), "colour": ("red", "green", "blue")}


@dataclass(frozen=True)
class Layout:
    """Samples, filters and basis functions list their values channel by channel, then row by row.

    Attributes:
        kind: what the channels are: "grey", "eyes", "colour" or "frames".
        shape: (channels, height, width).
    """

    kind: str
    shape: tuple[int, int, int]

    def __post_init__(self) -> None:
        checks.choice("kind of channels:", self.kind, (*NAMED, "frames"))
        if len(self.channels) != self.shape[0]:
            raise SettingError(
                f"Samples of the kind {self.kind!r} have the channels {', '.join(self.channels)}, "
                f"but these have {self.shape[0]}. Check their shape."
            )

    @property
    def channels(self) -> tuple[str, ...]:
        """Their names. Frames come in the order of time."""
        return NAMED.get(self.kind, tuple(f"frame {k + 1}" for k in range(self.shape[0])))


def of_samples(shape: tuple[int, ...], patch_shape: Any, channels: str | None) -> Layout | None:
    """The layout of an array of samples, from its shape and from what the user says of it."""
    if channels is None:
        if len(shape) == 4:
            raise SettingError(
                f"Samples of the shape {shape[1:]} have channels. Say what they are, with "
                'channels="eyes", "colour" or "frames".'
            )
        patch = patch_shape_of(shape, patch_shape)
        return patch and Layout("grey", (1, *patch))
    if len(shape) == 4 and patch_shape is None:
        return Layout(channels, (shape[1], shape[2], shape[3]))
    if len(shape) != 2 or np.shape(patch_shape) != (2,):
        raise SettingError(
            "Give samples with channels as (samples, channels, height, width), or in rows together "
            "with patch_shape=(height, width)."
        )
    count = max(shape[1] // math.prod(checks.integer("patch_shape", n, 1) for n in patch_shape), 1)
    if count * math.prod(patch_shape) != shape[1]:
        raise SettingError(f"{shape[1]} values are not whole channels of {tuple(patch_shape)}.")
    return Layout(channels, (count, *map(int, patch_shape)))  # type: ignore[arg-type]
