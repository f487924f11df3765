"""Results that print in a few lines."""

import textwrap
from typing import Any

import numpy as np


class Brief:
    """Prints its numbers to three digits, and long arrays by their shape and median."""

    def __repr__(self) -> str:
        parts = (f"{name}={_brief(value)}" for name, value in vars(self).items())
        text = " ".join(f"{part.replace(' ', '~')}," for part in parts).removesuffix(",")
        lines = textwrap.fill(f"{type(self).__name__}({text})", 100, subsequent_indent="    ")
        return lines.replace("~", " ")


def _brief(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3g}"
    if isinstance(value, tuple) and len(value) <= 4:
        return f"({', '.join(map(_brief, value))})"
    if isinstance(value, np.ndarray | tuple):
        shape = "×".join(map(str, np.shape(value)))
        if not isinstance(value, np.ndarray) or value.ndim != 1 or value.dtype.kind != "f":
            return f"<{shape} values>"
        known = value[np.isfinite(value)]
        return f"<{shape} values{f', median {np.median(known):.3g}' if known.size else ''}>"
    return repr(value) if isinstance(value, int | str | None) else f"<{type(value).__name__}>"
