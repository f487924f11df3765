"""What an edge's other columns or attributes say: its weight, its sign, and which ways it runs."""

import numpy as np

from cortexsim.errors import DataError
from cortexsim.io.cells import listing
from cortexsim.io.graphs import vocabulary
from cortexsim.io.graphs.records import Records, Request
from cortexsim.io.graphs.vocabulary import SIGNS, words
from cortexsim.io.tables import Table

_TYPES = {"directed", "undirected", "mutual"}  # in Gephi's column Type
_DIRECTIONS = _TYPES | {"forward", "both", "bidirectional"}
_MUTUAL = _DIRECTIONS - {"directed", "forward"} | {"false", "no", "0"}
_FLAGS = {"true": 1, "yes": 1, "1": 1, "false": -1, "no": -1, "0": -1}


def column_names(table: Table) -> list[str]:
    """Each column's heading or, without one of its own, its number. An index stays nameless."""
    given = table.headings or ["?"] * (table.width + 1)
    return [
        name if (given.count(name) == 1 and name) or (not name and not k) else str(k + 1)
        for k, name in enumerate(given[: table.width])
    ]


def interpret(
    records: Records, table: Table, used: list[int], request: Request, both: np.ndarray | None
) -> bool:
    """Weigh and mirror records, one for each row, and say whether their direction is stated.

    `used` are the columns that gave the ends, and `both` the rows known to be undirected.
    """
    names = column_names(table)
    free = [k for k, name in enumerate(names) if name and k not in used]
    weights = [k for k in free if names[k].isdigit() or vocabulary.is_weight(names[k])]
    coded = [k for k in free if table.kinds[k] != "number" or k not in weights]
    said = {k: {cell.lower() for cell in set(table.column(k))} for k in coded}
    sign = _sign_column(names, said, request)
    weight = _weight_column(table, [k for k in free if k != sign], request)
    kept = np.ones(len(table), dtype=bool)
    if weight is not None:
        kept = _weigh(records, table, weight, request)
    elif request.weight is None:
        records.notes.append("The file has no weights, so each record weighs 1.")
    if sign is not None:
        flagged = _flagged(names[sign])
        meaning = {flag: flagged * yes for flag, yes in _FLAGS.items()} if flagged else SIGNS
        signs = np.array([meaning.get(cell.lower(), 0) for cell in table.column(sign)])
        remedy = "Write excitatory or inhibitory, or 1 or -1. To use no signs, add sign=none."
        table.refuse(kept & ((signs == 0) | (signs > 0) & (records.weights < 0)), [sign], remedy)
        records.weights = signs * abs(records.weights)
        records.notes.append(
            f"Column {names[sign]} makes {np.sum(signs < 0):,} records inhibitory."
        )
    unused, gaps = set(free) - {weight, sign}, np.zeros(len(table), dtype=bool)
    for k, values in said.items():
        heading = names[k].lower()
        if heading == "directed" or values <= (_DIRECTIONS if heading == "direction" else _TYPES):
            both = np.array([cell.lower() in _MUTUAL for cell in table.column(k)])
            unused.discard(k)
        elif electrical := set(filter(vocabulary.GAP_JUNCTION.fullmatch, values)):
            gaps |= [cell.lower() in electrical for cell in table.column(k)]
            unused.discard(k)
    if unused := {k for k in unused if table.kinds[k] != "missing"}:
        records.notes.append(
            f"Columns that were not used: {listing(names[k] for k in sorted(unused))}."
        )
    records.pairs, records.weights = records.pairs[kept], records.weights[kept]
    if request.directed or (both is None and not gaps.any()):
        return False
    mirrored = np.zeros(len(records.pairs), dtype=bool) if both is None else both[kept]
    records.directed = both is not None and not mirrored.all()
    records.mirror(mirrored | _listed_once(records, gaps[kept] & ~mirrored))
    return True


def _listed_once(records: Records, gaps: np.ndarray) -> np.ndarray:
    """The gap junctions to mirror: none, if the file makes a habit of listing both directions."""
    forward, backward = (records.pairs @ order for order in ((2**32, 1), (1, 2**32)))
    once = gaps & ~np.isin(backward, forward[gaps])
    if 2 * once.sum() <= np.sum(gaps & (forward != backward)):
        return np.zeros_like(gaps)
    records.notes.append(
        f"Gap junctions that are listed once go both ways ({once.sum():,} in all)."
    )
    return once


def _sign_column(names: list[str], said: dict[int, set[str]], request: Request) -> int | None:
    if request.sign is not None:
        return None if request.sign == "none" else vocabulary.find("sign", request.sign, names)
    found = [
        k
        for k, values in said.items()
        if values != {""} and "target" not in vocabulary.ends_named(names[k])  # Senders set it.
        if not vocabulary.SIGN_HEADINGS.isdisjoint(words(names[k]))
        or (_flagged(names[k]) and values <= _FLAGS.keys())
        or any(value.startswith(("inhib", "gaba")) or value == "inh" for value in values)
        or values in ({"e", "i"}, {"+", "-"})
    ]
    if len(found) > 1:
        raise DataError(
            f"The columns {listing(names[k] for k in found)} of {request.path} may each give the "
            f"edges' signs. Choose, as in sign={names[found[0]]}, or add sign=none."
        )
    return found[0] if found else None


def _flagged(heading: str) -> int:
    """The sign that a column of yes or no, such as is_inhibitory, stands for; or 0."""
    return {"inhibitory": -1, "excitatory": 1}.get("".join(words(heading)[-1:]), 0)


def _weight_column(table: Table, free: list[int], request: Request) -> int | None:
    names = column_names(table)
    if request.weight == "none":
        return None
    if request.weight is not None:
        if (k := vocabulary.find("weight", request.weight, names)) not in free:
            raise DataError(
                f"Column {names[k]} of {request.path} holds no weights. Choose another."
            )
        return k
    numeric = [k for k in free if table.kinds[k] == "number" or names[k].lower() == "strength"]
    numeric = [k for k in numeric if vocabulary.BOOKKEEPING.isdisjoint(words(names[k]))]
    exact = [k for k in free if names[k].lower() == "weight" and any(table.cells[:, k])]
    likely = exact or [k for k in numeric if vocabulary.is_weight(names[k])] or numeric
    if len(likely) > 1 or any(vocabulary.DOUBTFUL.intersection(words(names[k])) for k in likely):
        raise DataError(
            f"It is not clear what gives the weights in {request.path}; its edges have: "
            f"{listing(names[k] for k in likely)}. Choose, as in weight={names[likely[0]]}, "
            "or add weight=none."
        )
    return likely[0] if likely else None


def _weigh(records: Records, table: Table, k: int, request: Request) -> np.ndarray:
    """Set the weights from a column, and say which rows remain edges."""
    name = column_names(table)[k]
    records.notes.append(
        f"The weights are from {f'column {name}' if name.isdigit() else repr(name)}."
    )
    records.weights, empty = table.numbers([k])[:, 0], table.cells[:, k] == ""
    records.averaged = not vocabulary.FRACTIONS.isdisjoint(words(name))
    if empty.any() and not table.separator and name.lower() == "weight":
        records.notes.append(f"Edges without a weight weigh 1 ({empty.sum():,} in all).")
        records.weights[empty], empty[:] = 1, False  # Network formats leave out a weight of 1.
    elif empty.any() and request.weight is not None:
        records.notes.append(f"Left out records without {name} ({empty.sum():,} in all).")
    else:
        table.refuse(empty, [k], f"Give it a weight, or add weight={name} to leave such edges out.")
    remedy = "That is not a finite number. Correct it, or add weight=none."
    table.refuse(~empty & ~np.isfinite(records.weights), [k], remedy)
    return ~empty
