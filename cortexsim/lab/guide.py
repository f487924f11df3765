"""The words that explain the page, and the guided experiments. They are in assets/guide.toml."""

import tomllib
from typing import Any, NamedTuple

from cortexsim.lab import assets
from cortexsim.lab.choices import Choices


class Exercise(NamedTuple):
    """A guided experiment: its settings as in the page's address, and what to do."""

    task: str
    settings: dict[str, str]
    paused: bool = False


_GUIDE: dict[str, Any] = tomllib.loads(assets.text("guide.toml"))
TOOLS: dict[str, str] = _GUIDE["tools"]
PHASES: dict[str, str] = _GUIDE["phases"]
OWN_TASK: str = _GUIDE["own"]
EXERCISES = {name: Exercise(**table) for name, table in _GUIDE["experiments"].items()}


def introduction(choices: Choices) -> str:
    """What is learning, and what order looks like."""
    texts: dict[str, str] = _GUIDE["introductions"]
    return texts.get(choices.rule) or texts[choices.input]
