"""A measure of single neurons by their group in the graph, or against how much they are wired."""

import numpy as np
from matplotlib.axes import Axes

from cortexsim._util import checks
from cortexsim._util.text import printable
from cortexsim.analysis.measures import Measures
from cortexsim.analysis.structure import CONNECTIVITY, Structure, by_structure
from cortexsim.plot import canvas

MOST_GROUPS = 24
LABELS = {
    "gabor_r2": "R² of the Gabor fit",
    "orientation_deg": "orientation (°)",
    "frequency_cycles_per_px": "frequency (cycles/pixel)",
    "kurtosis": "excess kurtosis",
}


def by_group(
    source: Measures | Structure, measure: str, by: str = "module", ax: Axes | None = None
) -> Axes:
    """A dot for each neuron, and a bar at each group's median. Of many, the 24 largest groups.

    Args:
        measure: a column of neurons.csv.
        by: "module" or a node attribute.

    Examples:
        >>> ax = cs.plot.by_group(measures, "kurtosis", by="module")
    """
    structure = source if isinstance(source, Structure) else by_structure(source)
    values, members = structure.values(measure), structure.members(by)
    largest = sorted(members, key=lambda name: -len(members[name]))[:MOST_GROUPS]
    members = {name: rows for name, rows in members.items() if name in largest}
    ax = canvas.chart(ax, printable(by), _label(measure))
    ax.xaxis.label.set_parse_math(False)
    for place, rows in enumerate(members.values()):
        spread = place + np.linspace(-0.25, 0.25, len(rows) + 2)[1:-1]
        ax.plot(spread, values[rows], "o", color=canvas.BLUE, markersize=3.5, alpha=0.6, mew=0)
        if (centre := structure.centre(measure, rows)) is not None:
            ax.plot([place - 0.35, place + 0.35], [centre] * 2, color=canvas.INK, linewidth=1.5)
    names = [printable("none" if name is None else name)[:14] for name in members]
    slanted: dict = {"rotation": 40, "ha": "right"} if sum(map(len, names)) > 40 else {}
    ax.set_xticks(range(len(names)), names, parse_math=False, **slanted)
    return ax


def against_degree(
    source: Measures | Structure,
    measure: str,
    of: str = "in_strength",
    ax: Axes | None = None,
    *,
    plain: bool = False,
) -> Axes:
    """A dot for each neuron, with Spearman's ρ. Do hubs learn other fields?

    Args:
        measure: a column of neurons.csv.
        of: "in_degree", "out_degree", "in_strength" or "out_strength".
        plain: keep the axis linear even if a few hubs are far out, and leave ρ out.

    Examples:
        >>> ax = cs.plot.against_degree(measures, "kurtosis", of="in_degree")
    """
    structure = source if isinstance(source, Structure) else by_structure(source)
    wired, values = (
        structure.nodes[checks.choice("axis", of, CONNECTIVITY)],
        structure.values(measure),
    )
    ax = canvas.chart(ax, of.replace("_", "-"), _label(measure))
    ax.plot(wired, values, "o", color=canvas.BLUE, markersize=4, alpha=0.6, mew=0)
    if plain:
        return ax
    if max(wired) > 20 * np.median(wired) > 0:
        ax.set_xscale("symlog", linthresh=np.median(wired))
    if (rho := structure.correlations.get(measure, {}).get(of)) is not None:
        words = f"ρ = {rho:z.2f}".replace("-", "−")
        ax.set_title(words, color=canvas.MUTED, size=9, loc="right", y=1.0, pad=3)
    return ax


def _label(measure: str) -> str:
    return LABELS.get(measure, measure.replace("_", " "))
