"""The paper's claims, each with the test that decides it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from cortexsim.experiments.paper import theorem
from cortexsim.experiments.sweeps.results import Results, Row

MAPS, INDEPENDENT, TOPOGRAPHIC = "maps", "independent sources", "topographic sources"
PLAIN, ACCELERATED = "small, fixed-point", "small, accelerated"
FIGURE_2 = (0.005, 0.1, 0.9)
PAPERS_R = 0.88

GABOR_R2, SMALL_EFFECT, CLEAR_EFFECT, LEVEL, R_TOLERANCE = 0.7, 0.2, 0.5, 0.05, 0.1
SAME_QUALITY = {
    "objective": ("Φ", 0.01),
    "energy_neighbours": ("neighbours' energy correlation", 0.1),
    "gabor_r2": ("Gabor R²", 0.1),
}
FEATURES = {"orientation": "°", "position": " px"}

Finding = tuple[str, bool]


@dataclass(frozen=True)
class Verdict:
    """`verdict` is "holds", "fails", or "undecided" if the runs lack what the test needs."""

    claim: str
    criterion: str
    figure: str
    verdict: str


class _Undecided(Exception):
    pass


def judge(results: Results) -> list[Verdict]:
    verdicts = []
    for claim, criterion, test in CLAIMS:
        try:
            figure, holds = test(results)
            verdicts.append(Verdict(claim, criterion, figure, "holds" if holds else "fails"))
        except _Undecided as reason:
            verdicts.append(Verdict(claim, criterion, str(reason), "undecided"))
    return verdicts


def runs_of(results: Results, part: str, alpha: float | None = None) -> list[Row]:
    return [row for row in results.rows if row["part"] == part and alpha in (None, row["alpha"])]


def _complete(results: Results, part: str, alpha: float | None = None) -> list[Row]:
    rows = runs_of(results, part, alpha)
    if any(row["status"] == "failed" for row in rows):
        raise _Undecided("Runs failed.")
    return rows


def _column(rows: list[Row], name: str) -> np.ndarray:
    if any(row.get(name) is None for row in rows):
        raise _Undecided("The measure did not apply to every map.")
    return np.array([row[name] for row in rows], float)


def _gabors(results: Results) -> Finding:
    fits = [_column(_complete(results, MAPS, alpha), "gabor_r2").mean() for alpha in FIGURE_2]
    parts = (f"{r2:.2f} at α = {alpha}" for r2, alpha in zip(fits, FIGURE_2, strict=True))
    return f"R² {', '.join(parts)}", bool(min(fits) >= GABOR_R2)


def _order(results: Results, alpha: float) -> tuple[str, np.ndarray, np.ndarray]:
    """Neighbours' likeness in words, each feature's mean effect size, and all Holm p-values."""
    found = [results.metrics(row)["measures"] for row in _complete(results, MAPS, alpha)]
    words, effects, p_values = [], [], []
    for name, unit in FEATURES.items():
        tests = [measures[name] for measures in found]
        observed, chance, d = (_column(tests, key).mean() for key in ("observed", "chance", "d"))
        words.append(f"{name} {observed:.1f}{unit} (chance {chance:.1f}{unit}, d = {d:z.2f})")
        effects.append(d)
        p_values.append(_column(tests, "p_holm"))
    return f"Neighbours differ in {' and '.join(words)}", np.array(effects), np.array(p_values)


def _unordered(results: Results) -> Finding:
    words, effects, _ = _order(results, FIGURE_2[0])
    return words, bool((np.abs(effects) < SMALL_EFFECT).all())


def _ordered(results: Results) -> Finding:
    words, effects, p_values = _order(results, FIGURE_2[-1])
    return words, bool((effects <= -CLEAR_EFFECT).all() and (p_values < LEVEL).all())


def correlation_with_alpha(rows: list[Row], measure: str) -> tuple[float, float]:
    """Pearson's r over the runs, and its two-sided p-value."""
    r = float(np.corrcoef(_column(rows, "alpha"), _column(rows, measure))[0, 1])
    return r, float(special.betainc(len(rows) / 2 - 1, 0.5, max(1 - r * r, 0)))


def _rises(results: Results, measure: str) -> Finding:
    rows = _complete(results, MAPS)
    r, p = correlation_with_alpha(rows, measure)
    ends = min(row["alpha"] for row in rows), max(row["alpha"] for row in rows)
    first, last = (_column(runs_of(results, MAPS, alpha), measure).mean() for alpha in ends)
    chance = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    words = f"From {first:z.3f} at α = {ends[0]:g} to {last:z.3f} at α = {ends[1]:g}"
    return f"{words}; r = {r:z.2f}, {chance}", r > 0 and p < LEVEL


def _as_strongly(results: Results) -> Finding:
    rows, measure = _complete(results, MAPS), "basis_correlation_absolute"
    r, _ = correlation_with_alpha(rows, measure)
    by_seed = [
        correlation_with_alpha([row for row in rows if row["seed"] == seed], measure)[0]
        for seed in {row["seed"] for row in rows}
    ]
    words = f"r = {r:z.2f} over {len(rows)} runs; single seeds give {min(by_seed):z.2f}"
    return f"{words} to {max(by_seed):z.2f}", abs(r - PAPERS_R) <= R_TOLERANCE


def _theorem(results: Results, part: str) -> Finding:
    rows = _complete(results, part)
    called = [row for row in rows if theorem.decisive(row)]
    if not any(row["curvature"] < 0 for row in called):
        raise _Undecided("No run clearly met the condition.")
    right = sum(map(theorem.as_predicted, called))
    words = f"{right} of {len(called)} runs did as predicted"
    if close := [row for row in rows if not theorem.decisive(row)]:
        also = sum(map(theorem.as_predicted, close))
        words += f"; of {len(close)} more that were too close to call, {also} did"
    words += f". Φ″ < 0 up to α = {max(row['alpha'] for row in rows if row['curvature'] < 0):g}"
    if unstable := [row["alpha"] for row in rows if row["curvature"] >= 0]:
        words += f", and Φ″ > 0 from α = {min(unstable):g}"
    return words, right == len(called)


def _same_quality(results: Results) -> Finding:
    plain, accelerated = _complete(results, PLAIN), _complete(results, ACCELERATED)
    words, alike = [], True
    for name, (title, tolerance) in SAME_QUALITY.items():
        ours, theirs = _column(plain, name).mean(), _column(accelerated, name).mean()
        words.append(f"{title} {ours:.3f} against {theirs:.3f}")
        alike &= bool(abs(ours - theirs) <= tolerance * abs(theirs))
    steps = (f"{_column(rows, 'steps_run').mean():,.0f}" for rows in (plain, accelerated))
    return f"{'; '.join(words)}; steps {' against '.join(steps)}", alike


_RISES = f"r > 0 with p < {LEVEL}, over all runs"
_RETURNS = (
    "started near the truth, Eq. 5 returns where every Φ″ < 0 and leaves otherwise, in all runs "
    f"whose predicted growth a step is at least {theorem.MARGIN} from 1"
)
CLAIMS: tuple[tuple[str, str, Callable[[Results], Finding]], ...] = (
    (
        "Fig. 2: the basis functions are Gabor-like",
        f"the median R² of Gabor fits is at least {GABOR_R2} at each α",
        _gabors,
    ),
    (
        f"Fig. 2: there is no order at α = {FIGURE_2[0]}",
        f"the effect size d is within ±{SMALL_EFFECT} for orientation and for position",
        _unordered,
    ),
    (
        f"Fig. 2: orientation and position vary smoothly at α = {FIGURE_2[-1]}",
        f"d ≤ −{CLEAR_EFFECT} for both, with Holm's p < {LEVEL} in every seed",
        _ordered,
    ),
    (
        "Fig. 3: neighbours' correlation rises with α, taken with its sign",
        _RISES,
        partial(_rises, measure="basis_correlation_signed"),
    ),
    (
        "Fig. 3: neighbours' correlation rises with α, taken without its sign",
        _RISES,
        partial(_rises, measure="basis_correlation_absolute"),
    ),
    (
        f"Fig. 3: it follows α with r = {PAPERS_R}",
        f"without the sign, our r is within {R_TOLERANCE} of that",
        _as_strongly,
    ),
    (
        "Theorem: independent sources are stable where its condition holds",
        _RETURNS,
        partial(_theorem, part=INDEPENDENT),
    ),
    (
        "Theorem: so are sources that depend on their neighbours",
        "the same",
        partial(_theorem, part=TOPOGRAPHIC),
    ),
    (
        "Ours: plain Eq. 5 ends on as good a map as accelerated learning",
        ", ".join(f"{title} within {share:.0%}" for title, share in SAME_QUALITY.values()),
        _same_quality,
    ),
)
