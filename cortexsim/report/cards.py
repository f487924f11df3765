"""The cards of a run's page: a measure with its sentence, its numbers and its picture."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from cortexsim import plot
from cortexsim.analysis import MEANINGS, Measures, NotApplicable, Order
from cortexsim.report.figures import PageFigure

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Card:
    """One measure. It has a picture, or else the reason that it does not apply."""

    name: str
    title: str
    sentence: str
    facts: dict[str, Any] = field(default_factory=dict)
    picture: dict[str, Any] | None = None
    reason: str = ""


class Cards:
    """Draws the cards that the templates ask for."""

    def __init__(self, measures: Measures) -> None:
        self._measures = measures
        self._figure = PageFigure()

    def __call__(
        self,
        name: str,
        title: str,
        sentence: str,
        facts: dict[str, Any] | None = None,
        draw: tuple[str, ...] = (),
        of: object = None,
    ) -> Card:
        """`draw` is a function of `plot`, by default `name`, and its arguments after the first.

        The first is `of`, by default the measures.
        """
        function, *arguments = draw or (name,)
        try:
            picture = self._figure.of(
                partial(getattr(plot, function), of or self._measures, *arguments)
            )
        except NotApplicable as reason:
            return Card(name, title, sentence, reason=str(reason))
        return Card(name, title, sentence, facts or {}, picture)

    def test(self, name: str, more: dict[str, Any] | None = None) -> Card:
        """The card of a test against a null model, with any `more` facts."""
        meaning, test = MEANINGS[name], self._measures.results.get(name)
        chart, facts = "null_distribution", {}
        if isinstance(test, Order):
            chart = "by_distance"
            facts = {"neighbours": test.observed, "others": test.others, "effect d": test.d}
        elif test is not None:
            facts = {"this map": test.observed, "chance": test.chance}
            facts |= more or {"effect z": test.z}
        return self(name, meaning.title, meaning.sentence, facts, (chart, name))


def verdicts(measures: Measures) -> dict[str, str]:
    """Each test's outcome in a few words, after correcting for the number of tests."""
    found = {}
    for name, p in measures.adjusted_p().items():
        z, ordered = measures[name].z, MEANINGS[name].ordered
        if p > SIGNIFICANT:
            found[name] = "within chance"
        elif ordered:
            found[name] = "ordered" if z * ordered > 0 else "opposite of order"
        else:
            found[name] = "above chance" if z > 0 else "below chance"
    return found
