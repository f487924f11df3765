"""The page's templates, styles, scripts and words."""

from importlib import resources


def text(name: str) -> str:
    return (resources.files(__name__) / name).read_text("utf-8")


def styles() -> str:
    return text("page.css") + text("map.css") + text("figure.css")


def script(connection: str) -> str:
    """One module: the page's behaviour, and the file that connects it to Python."""
    return "\n".join(map(text, ("patch.js", "input.js", "page.js", connection)))
