"""How the values of a sample are arranged: channels × height × width."""

from dataclasses import dataclass

from cortexsim._util import checks
from cortexsim.errors import SettingError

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
