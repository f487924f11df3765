"""Self-contained web pages: templates that escape all text, and pictures as data."""

import base64
import functools
import hashlib
import io
import re
from importlib import resources
from numbers import Integral

import jinja2
from jinja2.runtime import Markup
from PIL import Image

from cortexsim._util.paths import without_home
from cortexsim._util.text import printable

# The folders of an absolute path. Their names may hold spaces, but do not start or end with one.
_FOLDERS = re.compile(
    r"""(?<![^\s'"(=,:+@])(?:[A-Za-z]:|~|\\)?[\\/](?:[^\s\\/=]+(?: +[^\s\\/=]+)*[\\/])+"""
)


def render(template: str, **values: object) -> str:
    """Fill in a file of templates/, where pages extend base.html."""
    return _environment().get_template(template).render(values)


def script(name: str) -> tuple[Markup, str]:
    """A script in templates/, and the digest by which a page's policy lets only it run."""
    text = resources.files("cortexsim.report").joinpath("templates", name).read_text("utf-8")
    return Markup(text), base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def png(image: Image.Image) -> bytes:
    """An image as the bytes of a PNG file, packed quickly."""
    file = io.BytesIO()
    image.save(file, "png", compress_level=2)
    return file.getvalue()


def png_uri(png: bytes) -> str:
    """The bytes of a PNG file as the `src` of an image."""
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def number(value: float) -> str:
    """About three significant digits, with a real minus sign. It is a filter in the templates."""
    if isinstance(value, Integral):
        return f"{value:,}"
    decimals = 3 if abs(value) < 1 else 2 if abs(value) < 10 else 1
    return f"{value:z,.{decimals}f}".replace("-", "−")


def _shareable(value: object) -> object:
    """Text without control characters, and without the home folder."""
    if type(value) is not str or value.startswith("data:image/png;base64,"):
        return value
    return printable(without_home(value))


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cortexsim.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shareable,
    )
    environment.filters["number"] = number
    environment.filters["without_folders"] = lambda text: _FOLDERS.sub("", str(text))
    return environment
