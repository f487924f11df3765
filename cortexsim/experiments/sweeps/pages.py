"""What the pages of sweeps, comparisons and the reproduction have in common."""

from collections.abc import Mapping, Sequence
from typing import Any

from cortexsim import plot, report, topology
from cortexsim.experiments.sweeps.results import TITLES, Case, Results

# The measures that get a chart: the first few of these that apply.
CHARTED = (
    *("energy_neighbours", "orientation_difference", "position_distance", "retinotopy"),
    *("gabor_r2", "recovered_correlation", "recovered_edges", "kurtosis", "objective"),
)
MOST_CHARTS, MOST_MAPS = 6, 48


def charts(results: Results, setting: str) -> str | None:
    """Draw the headline measures into figure-SETTING.png, and give that as a page's picture."""
    names = [name for name in CHARTED if name in results.measures][:MOST_CHARTS]
    if not names:
        return None
    lines = {TITLES[name]: results.lines(name, setting) for name in names}
    if setting == "graph":
        short = _without_folders({str(case["graph"]) for case in results.cases if "graph" in case})
        lines = {
            title: {
                name: {short[str(k)]: v for k, v in line.items()} for name, line in each.items()
            }
            for title, each in lines.items()
        }
    path = results.folder / f"figure-{setting}.png"
    return report.keep_figure(plot.setting_panels(lines, setting), path)


def _without_folders(specs: set[str]) -> dict[str, str]:
    """Each spec with its files' bare names, unless that would make two alike."""
    short = {spec: topology.relocated_spec(spec, lambda file: file.name) for spec in specs}
    return short if len(set(short.values())) == len(specs) else {spec: spec for spec in specs}


def maps(results: Results, cases: Mapping[str, Case]) -> list[dict[str, Any]]:
    """The receptive fields of each named case, from its first seed."""
    firsts = [(name, row) for name, case in cases.items() for row in results.finished(case)[:1]]
    return [
        {"name": name, "seed": row["seed"], "picture": report.mosaic_uri(results.load(row))}
        for name, row in firsts[:MOST_MAPS]
    ]


def estimates(results: Results, cases: Sequence[Case]) -> dict[str, list[Any]]:
    """Each measure's estimate in each case, by title."""
    return {
        TITLES[name]: [results.estimate(name, case) for case in cases] for name in results.measures
    }
