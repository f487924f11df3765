"""Rules, learning methods and decorrelations by name, as files hold them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from cortexsim._util import checks
from cortexsim.engine.competition import NoCompetition, WinnerTakeAll
from cortexsim.engine.competition.inhibition import LateralInhibition
from cortexsim.engine.competition.orthogonalization import Symmetric
from cortexsim.engine.competition.overlap import Overlap
from cortexsim.learning import Accelerated, Decaying, FixedPoint, Online
from cortexsim.rules import BCM, FastICA, Hyvarinen, Kohonen, Oja, Santana

KINDS: dict[str, dict[str, type]] = {
    "rule": {
        "santana": Santana,
        "hyvarinen": Hyvarinen,
        "fastica": FastICA,
        "oja": Oja,
        "bcm": BCM,
        "kohonen": Kohonen,
    },
    "learning": {
        "accelerated": Accelerated,
        "fixed-point": FixedPoint,
        "online": Online,
        "decaying": Decaying,
    },
    "decorrelation": {
        "symmetric": Symmetric,
        "lateral": LateralInhibition,
        "winner-take-all": WinnerTakeAll,
        "overlap": Overlap,
        "none": NoCompetition,
    },
}


def canonical_name(kind: str, name: object) -> str:
    """The name as KINDS spells it, so that "FixedPoint" and "Hyvärinen" are understood."""
    spellings = {known.replace("-", ""): known for known in KINDS[kind]}
    bare = str(name).lower().replace("ä", "a").replace("-", "").replace("_", "")
    return spellings.get(bare) or checks.choice(kind, name, KINDS[kind])


def build(kind: str, table: Mapping[str, Any]) -> Any:
    """The object that a table such as {"name": "santana", "alpha": 0.5} describes."""
    options = dict(table)
    name = canonical_name(kind, options.pop("name"))
    known = ["name", *(field.name for field in dataclasses.fields(KINDS[kind][name]))]
    for key in options:
        checks.choice(f"setting of the {name} {kind}:", key, known)
    return KINDS[kind][name](**options)


def table(kind: str, value: Any) -> dict[str, Any] | None:
    """What `build` needs to make `value` again, or None if it is of a user's own class."""
    for name, known in KINDS[kind].items():
        if type(value) is known:
            fields = dataclasses.fields(known)
            return {"name": name} | {field.name: getattr(value, field.name) for field in fields}
    return None
