"""The cards of a run's page: a measure with its sentence, its numbers and its picture."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from cortexsim import plot
from cortexsim.analysis import MEANINGS, Measures, NotApplicable, Order
from cortexsim.analysis.channels import MixedTest
from cortexsim.report.figures import PageFigure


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
        draw: tuple[Any, ...] = (),
        of: object = None,
        **options: object,
    ) -> Card:
        """`draw` is a function of `plot`, by default `name`, and its arguments after the first.

        The first is `of`, by default the measures.
        """
        function, *arguments = draw or (name,)
        try:
            picture = self._figure.of(
                partial(getattr(plot, function), of or self._measures, *arguments, **options)
            )
        except NotApplicable as reason:
            return Card(name, title, sentence, reason=str(reason))
        return Card(name, title, sentence, facts or {}, picture)

    def test(self, name: str, more: dict[str, Any] | None = None, chart: str = "") -> Card:
        """The card of a test against a null model, with any `more` facts."""
        meaning, test = MEANINGS[name], self._measures.results.get(name)
        draw, facts = "null_distribution", self.facts(name, this_map="observed", chance="chance")
        if isinstance(test, Order):
            draw = "by_distance"
            facts = self.facts(name, neighbours="observed", others="others", effect_d="d")
        elif isinstance(test, MixedTest):
            draw = "preferences"
        elif not more:
            more = self.facts(name, effect_z="z")
        plotted = (chart,) if chart else (draw, name)
        return self(name, meaning.title, meaning.sentence, facts | (more or {}), plotted)

    def facts(self, name: str, **attributes: str) -> dict[str, Any]:
        """Attributes of a measure, under labels in which _ is a space; none if it is skipped."""
        found = self._measures.results.get(name)
        return {key.replace("_", " "): getattr(found, it, None) for key, it in attributes.items()}
