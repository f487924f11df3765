"""What a file keeps of a user's own classes: their names and their neurons' values, but no code."""

import warnings
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from cortexsim.engine.competition import Competition
from cortexsim.engine.neuron import Neuron
from cortexsim.errors import StorageError
from cortexsim.learning import Learning
from cortexsim.rules import Rule

CONTAINERS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


@dataclass(frozen=True, repr=False)
class Unsaved:
    """Stands for a user's own object, so that a result opens without it."""

    description: str
    argument: str

    def refuse(self, *_: object, **__: object) -> NoReturn:
        raise StorageError(
            f"This result was learned with your own {self}, and a file holds no code. "
            f"To run on, pass it again: cs.load(path, {self.argument}=...)."
        )

    def __repr__(self) -> str:
        return self.description


class UnsavedRule(Unsaved, Rule):
    fire = learn = Unsaved.refuse


class UnsavedLearning(Unsaved, Learning):
    parameters = Unsaved.refuse


class UnsavedCompetition(Unsaved, Competition):
    retinotopic = None
    apply = Unsaved.refuse


class UnsavedNeuron(Neuron):
    begin = Unsaved("class of neuron", "neuron").refuse  # type: ignore[assignment]


STAND_INS = {"rule": UnsavedRule, "learning": UnsavedLearning, "decorrelation": UnsavedCompetition}


@dataclass(frozen=True)
class Lost:
    """Stands for a value that only pickle could have kept."""

    kind: str


def require_whole(name: str, values: np.ndarray) -> None:
    if lost := next((value for value in values if isinstance(value, Lost)), None):
        raise StorageError(
            f"The neurons' attribute {name!r} held a {lost.kind}, which a file cannot keep, so "
            "this run cannot go on as it was. Keep a neuron's state in numbers, text, arrays, "
            "lists and dicts."
        )


def encode(name: str, value: Any) -> Any:
    """JSON for an attribute. NumPy's types are kept, since they decide how arithmetic rounds."""
    try:
        return _encoded(value)
    except TypeError as error:
        warnings.warn(
            f"The neurons' attribute {name!r} holds a {error}, which cannot be saved. The file "
            "will open, but not run on.",
            stacklevel=2,
        )
        return {"lost": str(error)}


def decode(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind in ("absent", "lost"):
        return ... if kind == "absent" else Lost(content)
    if kind in ("array", "scalar"):
        array = np.array(content["values"], content["type"]).reshape(content["shape"])
        return array if kind == "array" else array[()]
    return (CONTAINERS | {"dict": dict})[kind](map(decode, content))


def _encoded(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        content = {"type": value.dtype.str, "shape": value.shape, "values": value.tolist()}
        return {"array" if isinstance(value, np.ndarray) else "scalar": content}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if value is ...:
        return {"absent": None}
    if isinstance(value, Lost) or type(value) not in (dict, *CONTAINERS.values()):
        raise TypeError(value.kind if isinstance(value, Lost) else type(value).__name__)
    items = value.items() if isinstance(value, dict) else value
    return {type(value).__name__: [_encoded(item) for item in items]}
