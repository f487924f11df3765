"""What people call the columns of a connectivity table."""

import re
from collections.abc import Sequence

from cortexsim._util import checks


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENDS = {
    "source": re.compile(r"sources?|src|from|pre(syn\w*)?|send(ers?|ing)|origin|upstream"),
    "target": re.compile(
        r"targets?|tgt|trg|de?st|destination|to|post(syn\w*)?|receiv(ers?|ing)|recipient|downstream"
    ),
}
NODES = _set(
    "id ids idx index name names label labels node nodes neuron neurons cell cells area areas "
    "region regions roi rois vertex root pt body synaptic"
)
FRACTIONS = _set("fln flne fraction proportion probability density mean average")
WEIGHTS = _set(
    "weight weights w wt value strength synapses synapse syn count counts nbr sections contacts "
    "streamlines fibers fibres fln flne"
)
BOOKKEEPING = _set("id ids idx index key unnamed suid row label name type year date x y z case")
DOUBTFUL = _set(
    "distance dist length delay latency cost time timestamp start end age p pvalue log ln "
    "layer group class cluster module community hemisphere subject animal dataset session trial"
)
PRESENCE = _set("is has connected connection edge link linked present exists")
SIGN_HEADINGS = _set("sign signs polarity ei")
SIGNS = dict.fromkeys(_set("+ 1 +1 1.0 e ex exc excitatory excitation epsp epsc positive pos"), 1)
SIGNS |= dict.fromkeys(
    _set("- − -1 −1 -1.0 i in inh inhibitory inhibition ipsp ipsc negative neg"), -1
)
INHIBITORY = re.compile(r"\binhib|^gaba|^(inh|ips[pc])$")
_GAP_JUNCTION = re.compile(
    r"(is )?(electric(al)?|elec|gap|gj|ej)( ?(junction|jn|synapse|coupling|connection|weight)s?)?"
)


def words(name: str) -> list[str]:
    """A heading's words in lower case: bodyId_pre gives body, id and pre."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def ends_named(name: str) -> list[str]:
    """Which of "source" and "target" a heading mentions, in its order."""
    return [end for word in words(name) for end in ENDS if ENDS[end].fullmatch(word)]


def names_only(end: str, heading: str) -> bool:
    """Whether a heading such as "Presynaptic cell" names this end, and says no more."""
    said = set(words(heading)) - NODES
    return bool(said) and all(map(ENDS[end].fullmatch, said))


def end_columns(names: Sequence[str], end: str) -> list[int]:
    """The columns that could be an edge's "source" or "target": pre_id rather than pre_type."""
    found = [k for k, name in enumerate(names) if set(ends_named(name)) == {end}]
    return [k for k in found if names_only(end, names[k])] or found


def are_peers(first: str, second: str) -> bool:
    """Whether two headings name an edge's ends alike, as "node 1" and "node 2" do."""
    one, other = words(first), words(second)
    endings = "".join(one[-1:] + other[-1:])
    return first[:1].isalpha() and one[:-1] == other[:-1] and endings in ("12", "ab", "uv", "ij")


def is_weight(name: str) -> bool:
    found = set(words(name))
    return bool(found & WEIGHTS) and not found & (BOOKKEEPING | DOUBTFUL)


def is_gap_junction(name: str) -> bool:
    return bool(_GAP_JUNCTION.fullmatch(" ".join(words(name))))


def find(option: str, wanted: str, names: Sequence[str]) -> int:
    """The column that an option asks for: by its name in any letter case, or its number from 1."""
    if wanted not in names:
        if wanted in map(str, range(1, len(names) + 1)):
            return int(wanted) - 1
        wanted = next((name for name in names if name.lower() == wanted.lower()), wanted)
    return names.index(checks.choice(f"{option} column", wanted, filter(None, names)))
