"""The settings as the query of the page's address, which a teacher can hand out as a link.

It holds only names from the menus, so that a link can never make the lab read a file.
"""

from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from cortexsim._util import checks
from cortexsim.errors import SettingError
from cortexsim.lab import guide

MENUS = ("wiring", "compare", "images", "input", "rule")
KEYS = ("experiment", *MENUS, "alpha", "view", "tool")


def query(settings: Mapping[str, object]) -> str:
    return urlencode({key: settings[key] for key in KEYS if settings.get(key) is not None})


def settings(query: str) -> dict[str, str]:
    """What a query says, with the settings of its experiment. Keys of other sites are ignored."""
    given = {key: value for key, value in parse_qsl(query) if key in KEYS}
    if "experiment" in given:
        name = checks.choice("experiment", given["experiment"], guide.EXERCISES)
        given = guide.EXERCISES[name].settings | given
    return given


def alpha(text: str) -> float:
    try:
        return checks.number("α", float(text), -(10**6), 10**6)
    except ValueError:
        raise SettingError(f"α must be a number such as 0.9, not {text!r}.") from None
