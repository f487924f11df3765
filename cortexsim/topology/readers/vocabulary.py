"""What people call the columns of a connectivity table, and which one holds the weights."""

import re
from collections.abc import Sequence

from cortexsim._util import checks
from cortexsim.errors import GraphError
from cortexsim.topology.readers.records import Request, listing


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENDS = {
    "source": _set(
        "source sources src from pre presyn presynaptic sender senders sending origin upstream"
    ),
    "target": _set(
        "target targets tgt trg dst dest destination to post postsyn postsynaptic receiver "
        "receivers receiving recipient downstream"
    ),
}
NODE_WORDS = _set(
    "id ids idx index name names label labels node nodes neuron neurons cell cells area areas "
    "region regions roi rois vertex root pt body synaptic"
)
_WEIGHTS = _set(
    "weight weights w wt value strength synapses synapse syn count counts nbr sections contacts "
    "streamlines fibers fibres fln flne"
)
_BOOKKEEPING = _set("id ids idx index key unnamed suid row label name type year date x y z")
_DOUBTFUL = _set(
    "distance dist length delay latency cost time timestamp p pvalue "
    "layer group class cluster module community hemisphere subject animal dataset session trial"
)


def words(name: str) -> list[str]:
    """A heading's words in lower case: bodyId_pre gives body, id and pre."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def ends_named(name: str) -> list[str]:
    """Which of "source" and "target" a heading mentions, in its order."""
    return [end for word in words(name) for end in _ENDS if word in _ENDS[end]]


def end_columns(names: Sequence[str], end: str) -> list[int]:
    """The columns that could be an edge's "source" or "target": pre_id rather than pre_type."""
    found = [k for k, name in enumerate(names) if set(ends_named(name)) == {end}]
    return [k for k in found if set(words(names[k])) <= _ENDS[end] | NODE_WORDS] or found


def sole_end(heading: str) -> str | None:
    """The end that a heading such as "Presynaptic cell" names, if it says no more."""
    said = set(words(heading))
    return next(
        (end for end, own in _ENDS.items() if said & own and said <= own | NODE_WORDS), None
    )


def are_peers(first: str, second: str) -> bool:
    """Whether two headings name an edge's ends alike, as "node 1" and "node 2" do."""
    one, other = words(first), words(second)
    endings = ([a, b] for a, b in ("12", "ab", "uv"))
    return one[:-1] == other[:-1] and one[-1:] + other[-1:] in endings


def is_weight(name: str) -> bool:
    found = set(words(name))
    return bool(found & _WEIGHTS) and not found & (_BOOKKEEPING | _DOUBTFUL)


def find(option: str, wanted: str, names: Sequence[str]) -> int:
    """The index of the name that an option asks for, in any letter case."""
    if wanted not in names:
        wanted = next((name for name in names if name.lower() == wanted.lower()), wanted)
    return names.index(checks.choice(option, wanted, names))


def choose_weight(numeric: Sequence[str], request: Request, notes: list[str]) -> str | None:
    """Which of the edges' `numeric` columns or attributes is the weight, if any."""
    candidates = [name for name in numeric if name and not set(words(name)) & _BOOKKEEPING]
    exact = [name for name in candidates if name.lower() == "weight"]
    likely = exact or [name for name in candidates if is_weight(name)] or candidates
    if not likely:
        notes.append("The file has no weights, so each record weighs 1.")
        return None
    if len(likely) > 1 or set(words(likely[0])) & _DOUBTFUL:
        raise GraphError(
            f"It is not clear what gives the weights in {request.path}; its edges have: "
            f"{listing(likely)}. Choose, as in weight={likely[0]}, or add weight=none."
        )
    name = likely[0]
    notes.append(f"The weights are from {f'column {name}' if name.isdigit() else repr(name)}.")
    return name
