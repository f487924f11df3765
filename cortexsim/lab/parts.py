"""Panel, and the widgets that it lacks. Their other halves are in assets/."""

from importlib import resources
from typing import TYPE_CHECKING

from cortexsim._util import extras

if TYPE_CHECKING:
    import panel as pn
    import param
else:
    pn, param = (extras.require(name, "lab", "The lab") for name in ("panel", "param"))


def asset(name: str) -> str:
    return (resources.files("cortexsim.lab") / "assets" / name).read_text("utf-8")


class Picture(pn.custom.JSComponent):
    """HTML that is replaced without flicker. A click sends {x, y}, in its SVG's own units."""

    html = param.String()

    _esm = asset("picture.js")


class Clock(pn.custom.JSComponent):
    """Sends {frame} once for each `frame` that arrives, at most every `period` milliseconds.

    Since the page sets the pace, frames never pile up, and learning stops when the page is gone.
    """

    frame = param.Integer()
    period = param.Integer()

    _esm = asset("clock.js")


class Upload(pn.custom.JSComponent):
    """A button that sends {files: [[name, base64], ...]}, or only {size} if that is past `limit`.

    Panel's own would send any size, and a message that is too large ends the session.
    """

    text = param.String()
    multiple = param.Boolean()
    limit = param.Integer()

    _esm = asset("upload.js")
