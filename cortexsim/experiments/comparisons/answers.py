"""A graph's tests in plain words."""

from collections.abc import Sequence
from itertools import takewhile

from cortexsim.experiments.comparisons.inference import NO_EVIDENCE, NullComparison, Statistic
from cortexsim.experiments.comparisons.ladder import Rung

Tested = Sequence[tuple[Rung, NullComparison]]


def beaten(tested: Tested) -> list[Rung]:
    """The nulls from which the graph differs in one direction, up to the first that it does not.

    Stopping there keeps the chance of any false claim at that of a single test.
    """
    alike = takewhile(lambda each: each[1].verdict == tested[0][1].verdict != NO_EVIDENCE, tested)
    return [rung for rung, _ in alike]


def answer(tested: Tested, statistic: Statistic) -> str:
    if not tested:
        return "It has no edges, and serves as a control."
    (rung, test), passed = tested[0], beaten(tested)
    if test.p is None:
        return f"No evidence either way. {_sentence(rung, test)}"
    opening = "There is no evidence that this wiring matters."
    if passed:
        opening = (
            f"This wiring matters: its map is {test.verdict} than on random wiring. "
            f"The strictest null that it differs from keeps {passed[-1].keeps}."
        )
    own = f"Its {statistic.words} is {test.own:z.2f}."
    return "\n".join([f"{opening} {own}", *(_sentence(*each) for each in tested)])


def _sentence(rung: Rung, test: NullComparison) -> str:
    if not rung.specs:
        return f"Hardly any other graph keeps {rung.keeps}, so that null cannot be tested."
    if test.p is None:
        return f"Too few runs could be measured to test the null that keeps {rung.keeps}."
    return (
        f"Keeping {rung.keeps}, {len(test.values)} null graphs give {test.mean:z.2f} "
        f"(95% range {test.low:z.2f} to {test.high:z.2f}): {test.verdict}, {test.chance}."
    )
