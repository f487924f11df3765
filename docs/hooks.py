"""What the site needs beyond `mkdocs.yml`: the notebooks, and the names of lazy packages."""

import pkgutil
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for path in ROOT.glob("notebooks/*.ipynb"):
        files.append(File.generated(config, f"notebooks/{path.name}", abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    markdown = markdown.replace("](../notebooks/", "](notebooks/")
    return re.sub(r"^::: (\S+)$(?!\n +options)", _with_members, markdown, flags=re.M)


def _with_members(entry: re.Match[str]) -> str:
    """A lazy package makes its `__all__` when it is imported, so the source does not show it."""
    names = getattr(pkgutil.resolve_name(entry[1]), "__all__", None)
    return entry[0] if names is None else f"{entry[0]}\n    options: {{members: {list(names)}}}"
