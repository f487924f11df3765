"""The content of a run's page: a card for each measure, with its sentence, numbers and picture."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from matplotlib.axes import Axes

from cortexsim import plot
from cortexsim.analysis import CLAIMS, Measures, NotApplicable, Order, Pinwheels
from cortexsim.analysis.tuning import MACAQUE_CIRCULAR_VARIANCE, MACAQUE_HALF_BANDWIDTH
from cortexsim.plot import canvas, maps
from cortexsim.report.pages import data_uri

SIGNIFICANT = 0.05

Facts = dict[str, float | None]


@dataclass(frozen=True)
class Card:
    """One measure. It has a picture, or else the reason that it does not apply."""

    name: str
    title: str
    sentence: str
    facts: Facts = field(default_factory=dict)
    picture: str = ""
    reason: str = ""


def card(
    name: str,
    title: str,
    sentence: str,
    draw: Callable[..., Axes],
    facts: Callable[[], Facts] = dict,
    size: tuple[float, float] | None = None,
) -> Card:
    """Draw a card on axes of its own."""
    try:
        picture = data_uri(draw(ax=canvas.detached(size)))
        return Card(name, title, sentence, facts(), picture)
    except NotApplicable as reason:
        return Card(name, title, sentence, reason=str(reason))


def verdicts(measures: Measures) -> dict[str, str]:
    """Each test's outcome in a few words, after correcting for the number of tests."""
    found = {}
    for name, p in measures.adjusted_p().items():
        z, ordered = measures[name].z, CLAIMS[name].ordered
        if p > SIGNIFICANT:
            found[name] = "within chance"
        elif ordered:
            found[name] = "ordered" if z * ordered > 0 else "opposite of order"
        else:
            found[name] = "above chance" if z > 0 else "below chance"
    return found


def sections(measures: Measures, mosaic: plot.Mosaic) -> dict[str, list[Card]]:
    """The cards under each heading."""
    tests = {name: _test_card(measures, name) for name in CLAIMS}
    # These two are about what most runs do not have, so their absence is not news.
    if "inhibitory_energy_correlation" not in measures:
        del tests["inhibitory_energy_correlation"]
    if "recovery" not in measures:
        del tests["recovered_edges"]
    return {
        "Feature maps": _map_cards(measures, mosaic),
        "Order, against chance": list(tests.values()),
        "Single neurons": _neuron_cards(measures, mosaic),
    }


def _test_card(measures: Measures, name: str) -> Card:
    claim, test = CLAIMS[name], measures.results.get(name)

    def facts() -> Facts:
        test = measures[name]
        found = {"this map": test.observed, "chance": test.chance}
        if isinstance(test, Order):
            return {"neighbours": test.observed, "others": test.others, "effect d": test.d}
        if isinstance(test, Pinwheels):
            return found | {"pinwheels": test.count, "spacing": test.column_spacing}
        return found | {"effect z": test.z}

    chart = plot.by_distance if isinstance(test, Order) else plot.null_distribution
    return card(name, claim.title, claim.sentence, partial(chart, measures, name), facts)


def _map_cards(measures: Measures, mosaic: plot.Mosaic) -> list[Card]:
    def tiles(feature: str, title: str, sentence: str) -> Card:
        draw = partial(plot.feature_map, measures, feature, mosaic=mosaic)
        return card(f"{feature}_tiles", title, sentence, draw, size=maps.SIZE)

    return [
        tiles(
            "orientation",
            "Preferred orientation",
            "The angle of each neuron's stripes, in its place on the graph; poor fits are grey.",
        ),
        card(
            "orientation_map",
            "Orientation map",
            "The same angles smoothed over the sheet, with a dot at each pinwheel if they form "
            "columns.",
            partial(plot.orientation_map, measures),
            size=maps.SIZE,
        ),
        card(
            "retinal_map",
            "Orientation at retinal position",
            "The same angles drawn where each neuron looks, so that the graph plays no part.",
            partial(plot.retinal_orientation, measures),
            size=maps.SIZE,
        ),
        tiles("frequency", "Preferred frequency", "How fine each neuron's stripes are."),
        tiles("x", "Horizontal position", "How far right in the patch each neuron looks."),
        tiles("y", "Vertical position", "How far up in the patch each neuron looks."),
    ]


def _neuron_cards(measures: Measures, mosaic: plot.Mosaic) -> list[Card]:
    scalars = measures.scalars()
    return [
        card(
            "gabor_fits",
            "Gabor fits",
            f"A Gabor function fitted to each neuron's {measures.field}; poor fits are faded, and "
            "are kept out of the statistics of the map.",
            partial(plot.gabor_fits, measures, mosaic=mosaic),
            lambda: {"good fits": measures["gabors"].good.sum()},
            size=canvas.CHART,
        ),
        card(
            "fit_quality",
            "Quality of the fits",
            "How much of each receptive field a Gabor function explains.",
            partial(plot.fit_quality, measures),
            lambda: {"median R²": scalars["gabor_r2"]},
        ),
        card(
            "shapes",
            "Shapes",
            "The fields' width and length in wavelengths; ICA tends to give more subfields, and so "
            "larger values, than real cells have.",
            partial(plot.shapes, measures),
        ),
        card(
            "orientations",
            "Orientations",
            "How many neurons prefer each angle, which follows what is common in the images.",
            partial(plot.orientations, measures),
        ),
        card(
            "tuning_curves",
            "Tuning curves",
            "Each filter's response as a grating of its best frequency turns away from its best "
            "angle.",
            partial(plot.tuning_curves, measures),
        ),
        card(
            "circular_variance",
            "Circular variance",
            "How evenly a neuron answers all orientations.",
            partial(plot.circular_variance, measures),
            lambda: {
                "median": scalars["circular_variance"],
                "macaque": MACAQUE_CIRCULAR_VARIANCE[1],
            },
        ),
        card(
            "bandwidth",
            "Orientation bandwidth",
            "How far a grating can turn before the response falls to 71% of its peak.",
            partial(plot.bandwidth, measures),
            lambda: {
                "median (°)": scalars["half_bandwidth"],
                "macaque (°)": MACAQUE_HALF_BANDWIDTH,
            },
        ),
        card(
            "kurtosis",
            "Sparseness",
            "Whether neurons are mostly quiet and now and then very active, which gives a high "
            "kurtosis.",
            partial(plot.kurtosis, measures),
            lambda: {
                "kurtosis": scalars["kurtosis"],
                "random weights": measures["sparseness"].chance_kurtosis,
                "sparseness": scalars["sparseness"],
            },
        ),
    ]
