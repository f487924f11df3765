"""Self-contained web pages: templates that escape all text, and pictures as data."""

import base64
import functools
from numbers import Integral

import jinja2
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cortexsim.plot import canvas


def render(template: str, **values: object) -> str:
    """Fill in a file of templates/, where pages extend base.html."""
    return _environment().get_template(template).render(values)


def data_uri(drawing: Axes | Figure) -> str:
    """A plot as the `src` of an image. Draw it on `plot.canvas.detached()` axes."""
    return png_uri(canvas.encode(drawing, "png", canvas.DPI))


def png_uri(png: bytes) -> str:
    """The bytes of a PNG file as the `src` of an image."""
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def number(value: float) -> str:
    """About three significant digits, with a real minus sign. It is a filter in the templates."""
    if isinstance(value, Integral):
        return f"{value:,}"
    decimals = 3 if abs(value) < 1 else 2 if abs(value) < 10 else 1
    return f"{value:z,.{decimals}f}".replace("-", "−")


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cortexsim.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    return environment
