"""The experiments of Santana, Barros, Jutten, Santana and Oliveira (2016), as one sweep."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cortexsim import plot, report
from cortexsim._util import atomic, checks
from cortexsim.experiments.paper import theorem, verdicts
from cortexsim.experiments.paper.verdicts import INDEPENDENT, MAPS, TOPOGRAPHIC, Verdict
from cortexsim.experiments.runs.experiment import Experiment
from cortexsim.experiments.runs.model import Model
from cortexsim.experiments.sweeps.dispatch import execute
from cortexsim.experiments.sweeps.plan import Run, Seeds, replicates, seed_list
from cortexsim.experiments.sweeps.results import TITLES, Case, Estimate, Results
from cortexsim.io.opening import PathLike

ALPHAS = (0.005, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0)


@dataclass(frozen=True)
class Size:
    """How large the experiments are. The sides are those of the sheet and of its patches."""

    side: int
    patches: int
    small_side: int
    small_patches: int
    planted: str
    samples: int


SIZES = {
    "full": Size(16, 200_000, 8, 30_000, "torus:5x5", 50_000),
    "quick": Size(8, 30_000, 6, 10_000, "torus:4x4", 20_000),
}


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Results):
    """The results of `reproduce`. A case is like {"part": "maps", "alpha": 0.9}."""

    method: str
    verdicts: list[Verdict]

    def markdown(self) -> str:
        """The method, and the table of claims."""
        rows = [("Claim", "It holds if", "Our figure", "Verdict"), ("---",) * 4]
        rows += [(v.claim, v.criterion, v.figure, f"**{v.verdict}**") for v in self.verdicts]
        return f"{self.method}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)

    def summary(self) -> str:
        lines = [f"{v.verdict:<10}{v.claim}\n{'':10}{v.figure}" for v in self.verdicts]
        return "\n".join([*lines, "", super().summary()])


def reproduce(
    images: PathLike | None = None,
    seeds: Seeds = 3,
    *,
    out: PathLike,
    size: str = "full",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Reproduction:
    """Test the paper's claims, and write claims.md and report.html. The rest is as in `sweep`.

    Args:
        images: a folder or a file; by default the built-in photographs.
        size: "full", the paper's, or "quick".
    """
    sizes = SIZES[checks.choice("size", size, SIZES)]
    paper = Model.load("paper").override({"stimuli.images": images} if images is not None else {})
    chosen = seed_list(seeds, paper, 3 * len(ALPHAS))
    # Nearly every claim needs the images, so faulty ones are refused before anything runs.
    Experiment.prepare(_sheet(paper, sizes.small_side, sizes.small_patches))
    results = execute(_runs(paper, sizes, chosen), out, workers, scheduler, progress)
    method = _method(sizes, len(chosen), built_in=images is None)
    reproduction = Reproduction(**vars(results), method=method, verdicts=verdicts.judge(results))
    atomic.write_text(Path(out) / "claims.md", reproduction.markdown())
    report.write_page(
        reproduction.folder, "reproduction.html", results=reproduction, figures=_figures(results)
    )
    return reproduction


def _sheet(paper: Model, side: int, patches: int) -> Model:
    changes = {"graph": f"grid:{side}x{side}", "stimuli.patch": side, "stimuli.count": patches}
    return paper.override(changes)


def _runs(paper: Model, size: Size, seeds: list[int]) -> list[Run]:
    runs = []
    for alpha in ALPHAS:
        model = _sheet(paper, size.side, size.patches).override({"rule.alpha": alpha})
        runs += replicates({"part": MAPS, "alpha": alpha}, model, seeds)
    small = _sheet(paper, size.small_side, size.small_patches)
    for part, learning in ((verdicts.PLAIN, "fixed-point"), (verdicts.ACCELERATED, "accelerated")):
        labels: Case = {"part": part, "alpha": small.table["rule"]["alpha"]}
        runs += replicates(labels, small.override({"learning": learning}), seeds[:1])
    for part, sharing in ((INDEPENDENT, 0.0), (TOPOGRAPHIC, 1.0)):
        table = {
            "description": "The reproduction started this near the true sources, not at random",
            "graph": size.planted,
            "steps": theorem.STEPS,
            "stimuli": {"planted": size.planted, "count": size.samples, "sharing": sharing},
            "learning": "fixed-point",
        }
        for alpha in ALPHAS:
            model = Model(table | {"rule": {"alpha": alpha}})
            runs += replicates({"part": part, "alpha": alpha}, model, seeds, theorem.nudge_truth)
    return runs


def _method(size: Size, seeds: int, built_in: bool) -> str:
    side, small = f"{size.side}×{size.side}", f"{size.small_side}×{size.small_side}"
    images = "the built-in photographs, which are not the paper's" if built_in else "given images"
    smaller = "" if size == SIZES["full"] else " That is smaller than the paper's experiments."
    return (
        f"Figs. 2 and 3: {side} neurons with 8 neighbours, accelerated learning, and "
        f"{size.patches:,} patches of {side} pixels from {images}.{smaller} "
        f"α is {', '.join(f'{alpha:g}' for alpha in ALPHAS)}, with {seeds} seed{'s' * (seeds > 1)} "
        f"each. The theorem: the same α and seeds, {size.samples:,} samples of sparse sources on "
        f"{size.planted}, and {theorem.STEPS} steps of Eq. 5 from about 12° off the truth. "
        f"Plain against accelerated learning: one seed, {small} neurons, "
        f"{size.small_patches:,} patches of {small} pixels."
    )


def _figures(results: Results) -> dict[str, str]:
    def line(measure: str, part: str) -> dict[Any, Estimate | None]:
        found = {a: results.estimate(measure, {"part": part, "alpha": a}) for a in ALPHAS}
        # With so few seeds, the dots say more than an interval would.
        return {a: each and replace(each, low=None, high=None) for a, each in found.items()}

    def maps(cases: dict[str, Case]) -> dict[str, Any]:
        firsts = {title: results.finished(case)[:1] for title, case in cases.items()}
        return {title: results.load(rows[0]) for title, rows in firsts.items() if rows}

    def sources(measure: str) -> dict[str, Any]:
        return {part: line(measure, part) for part in (INDEPENDENT, TOPOGRAPHIC)}

    sheets = maps({f"α = {a}": {"part": MAPS, "alpha": a} for a in verdicts.FIGURE_2})
    small = maps({str(c["part"]): c for c in results.cases if str(c["part"]).startswith("small")})
    correlations = {
        TITLES[name]: {"": line(name, MAPS)}
        for name in ("basis_correlation_absolute", "basis_correlation_signed")
    }
    curvature, angle = "Predicted: largest Φ″ at the truth", "Found: final angle from the truth (°)"
    stability = {curvature: sources("curvature"), angle: sources("angle_after")}
    starts = [row["angle_before"] for row in results.rows if "angle_before" in row]
    marks = {curvature: (0.0, "stable below")}
    if starts:
        marks[angle] = (sum(starts) / len(starts), "the start")
    drawn = {
        "2": plot.map_panels(sheets),
        "3": plot.setting_panels(correlations, "α"),
        "theorem": plot.setting_panels(stability, "α", marks),
        "learning": plot.map_panels(small),
    }
    return {
        name: report.keep_figure(figure, results.folder / f"figure-{name}.png")
        for name, figure in drawn.items()
    }
