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
    amounts = [k for k in free if names[k].isdigit() or vocabulary.is_weight(names[k])]
    codes = [k for k in free if table.kinds[k] != "number" or k not in amounts]
    said = {k: {cell.lower() for cell in set(table.column(k))} for k in codes}
    sign = _sign_column(names, said, request)
    weight = _weight_column(table, [k for k in free if k != sign], request)
    kept = np.ones(len(table), dtype=bool)
    if weight is None:
        records.note("Each record weighs 1")
    else:
        kept = _weigh(records, table, weight, request)
    if sign is not None:
        _give_signs(records, table, sign, kept)
    unused = [k for k in free if k not in (weight, sign)]
    gaps = np.full(len(table), weight is not None and vocabulary.is_gap_junction(names[weight]))
    for k in [k for k in unused if k in said]:
        heading = names[k].lower()
        if heading == "directed" or said[k] <= (_DIRECTIONS if heading == "direction" else _TYPES):
            both = np.array([cell.lower() in _MUTUAL for cell in table.column(k)])
        elif electrical := _electrical(names[k], said[k]):
            gaps |= [cell.lower() in electrical for cell in table.column(k)]
        elif said[k] <= _FLAGS.keys() and set(words(names[k]) or "?") <= vocabulary.PRESENCE:
            present = np.array([_FLAGS[cell.lower()] > 0 for cell in table.column(k)])
            records.note(f"Left out records that column {names[k]} denies", np.sum(~present))
            kept &= present
        else:
            continue
        unused.remove(k)
    records.note(f"Columns that were not used: {listing(names[k] for k in unused)}", len(unused))
    records.pairs, records.weights = records.pairs[kept], records.weights[kept]
    if request.directed or (both is None and not gaps.any()):
        return False
    mirrored = np.zeros(len(records.pairs), dtype=bool) if both is None else both[kept]
    records.directed = both is not None and not mirrored.all()
    records.mirror(mirrored | _listed_once(records, gaps[kept] & ~mirrored))
    return True


def _electrical(heading: str, values: set[str]) -> set[str]:
    """Those of a column's values that mark a gap junction."""
    is_flag = values <= _FLAGS.keys() and (heading.startswith("is") or not values & {"0", "1"})
    if is_flag and vocabulary.is_gap_junction(heading):
        return {value for value in values if _FLAGS[value] > 0}
    return {"e"} if values == {"c", "e"} else set(filter(vocabulary.is_gap_junction, values))


def _listed_once(records: Records, gaps: np.ndarray) -> np.ndarray:
    """The gap junctions to mirror: none, if the file makes a habit of listing both directions."""
    forward, backward = (records.pairs @ order for order in ((2**32, 1), (1, 2**32)))
    once = gaps & ~np.isin(backward, forward[gaps])
    once &= 2 * once.sum() > np.sum(gaps & (forward != backward))
    records.note("Gap junctions that are listed once go both ways", once.sum())
    return once


def _give_signs(records: Records, table: Table, k: int, kept: np.ndarray) -> None:
    name = column_names(table)[k]
    meaning = {
        flag: _flagged(name) * yes for flag, yes in _FLAGS.items() if _flagged(name)
    } or SIGNS
    signs = np.array([meaning.get(cell.lower(), 0) for cell in table.column(k)])
    unclear = (signs == 0) | ((signs > 0) & (records.weights < 0))
    remedy = "Write excitatory or inhibitory, or 1 or -1. To use no signs, add sign=none."
    table.refuse(kept & unclear, [k], remedy)
    records.weights = signs * abs(records.weights)
    records.note(f"Column {name} makes some weights negative", np.sum(signs < 0))


def _sign_column(names: list[str], said: dict[int, set[str]], request: Request) -> int | None:
    if request.sign is not None:
        return None if request.sign == "none" else vocabulary.find("sign", request.sign, names)
    found = [
        k
        for k, values in said.items()
        if values != {""} and "target" not in vocabulary.ends_named(names[k])  # Senders set it.
        if names[k] != request.weight and _gives_signs(names[k], values - {""})
    ]
    if len(found) > 1:
        raise DataError(
            f"The columns {listing(names[k] for k in found)} of {request.path} may each give the "
            f"edges' signs. Choose, as in sign={names[found[0]]}, or add sign=none."
        )
    return found[0] if found else None


def _gives_signs(heading: str, values: set[str]) -> bool:
    said = set(words(heading))
    are_signs = values <= SIGNS.keys() and {SIGNS[value] for value in values} == {1, -1}
    return bool(
        said & vocabulary.SIGN_HEADINGS
        or (_flagged(heading) and values <= _FLAGS.keys())
        or (are_signs and (said & {"type", "kind", "effect"} or values in ({"e", "i"}, {"+", "-"})))
        or any(map(vocabulary.INHIBITORY.search, values))
    )


def _flagged(heading: str) -> int:
    """The sign that a column of yes or no, such as is_inhibitory, stands for; or 0."""
    return {"inhibitory": -1, "excitatory": 1}.get("".join(words(heading)[-1:]), 0)


def _weight_column(table: Table, free: list[int], request: Request) -> int | None:
    names = column_names(table)
    if request.weight == "none":
        return None
    if request.weight is not None:
        if (k := vocabulary.find("weight", request.weight, names)) not in free:
            raise DataError(f"Column {names[k]} of {request.path} cannot also hold the weights.")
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
    records.note(f"The weights are from {f'column {name}' if name.isdigit() else repr(name)}")
    records.weights, empty = table.numbers([k])[:, 0], table.cells[:, k] == ""
    records.averaged = not vocabulary.FRACTIONS.isdisjoint(words(name))
    if not table.separator and name.lower() == "weight":  # Network formats leave out a 1.
        records.note("Edges without a weight weigh 1", empty.sum())
        records.weights[empty], empty[:] = 1, False
    elif request.weight is None:
        table.refuse(empty, [k], f"Give it a weight, or add weight={name} to leave such edges out.")
    records.note(f"Left out records without {name}", empty.sum())
    remedy = "That is not a finite number. Correct it, or add weight=none."
    table.refuse(~empty & ~np.isfinite(records.weights), [k], remedy)
    return ~empty
