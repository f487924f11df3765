"""The experiments of Santana, Barros, Jutten, Santana and Oliveira (2016), as one sweep."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from cortexsim import plot, report
from cortexsim._util import checks
from cortexsim.experiments.paper import theorem, verdicts
from cortexsim.experiments.paper.verdicts import INDEPENDENT, MAPS, TOPOGRAPHIC, Verdict
from cortexsim.experiments.runs.experiment import Experiment
from cortexsim.experiments.runs.model import Model
from cortexsim.experiments.sweeps.dispatch import execute, publish
from cortexsim.experiments.sweeps.plan import Run, Seeds, replicates, seed_list
from cortexsim.experiments.sweeps.results import TITLES, Case, Estimate, Results
from cortexsim.io.opening import PathLike

ALPHAS = (0.005, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0)


class Size(NamedTuple):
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

    verdicts: list[Verdict]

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
    reproduction = Reproduction(**vars(results), verdicts=verdicts.judge(results))
    facts = {"size": sizes, "full": size == "full", "alphas": ALPHAS, "steps": theorem.STEPS}
    method = report.render("method.txt", **facts, seeds=len(chosen), built_in=images is None)
    values = {"results": reproduction, "method": " ".join(method.split())}
    files = report.study_files("reproduction.html", _figures(results), **values)
    publish(results.folder, files | {"claims.md": report.render("claims.md", **values).encode()})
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


def _figures(results: Results) -> dict[str, Any]:
    def line(measure: str, part: str) -> dict[Any, Estimate | None]:
        found = {a: results.estimate(measure, {"part": part, "alpha": a}) for a in ALPHAS}
        # With so few seeds, the dots say more than an interval would.
        return {a: each and replace(each, low=None, high=None) for a, each in found.items()}

    def maps(cases: dict[str, Case]) -> dict[str, Any]:
        return {k: results.load(row) for k in cases for row in results.finished(cases[k])[:1]}

    def sources(measure: str) -> dict[str, Any]:
        return {part: line(measure, part) for part in (INDEPENDENT, TOPOGRAPHIC)}

    sheets = maps({f"α = {a}": {"part": MAPS, "alpha": a} for a in verdicts.FIGURE_2})
    small = maps({str(c["part"]): c for c in results.cases if str(c["part"]).startswith("small")})
    kinds = ("basis_correlation_absolute", "basis_correlation_signed")
    correlations = {TITLES[name]: {"": line(name, MAPS)} for name in kinds}
    curvature, angle = "Predicted: largest Φ″ at the truth", "Found: final angle from the truth (°)"
    stability = {curvature: sources("curvature"), angle: sources("angle_after")}
    starts = [row["angle_before"] for row in results.rows if "angle_before" in row]
    marks = {curvature: (0.0, "stable below")}
    if starts:
        marks[angle] = (sum(starts) / len(starts), "the start")
    return {
        "2": plot.map_panels(sheets),
        "3": plot.setting_panels(correlations, "α"),
        "theorem": plot.setting_panels(stability, "α", marks),
        "learning": plot.map_panels(small),
    }
