"""What a run's page says first: a few plain sentences, and the headline numbers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cortexsim.analysis import SCALAR_TITLES, Measures, tuning
from cortexsim.report.pages import number

# Under this share of the neurons, a test speaks of part of the map and says so.
MOST = 0.8
SENSES = {"eyes": "two eyes", "colour": "colour", "frames": "motion"}


def sentences(measures: Measures) -> dict[str, str]:
    """An answer to each question that applies."""
    answers = {
        "Did receptive fields form?": _fields(measures),
        "Is there a map?": _map(measures),
        f"What do the neurons make of {SENSES.get(measures.map.kind)}?": _senses(measures),
        "How does it compare with cortex?": _cortex(measures),
    }
    return {key: text for key, parts in answers.items() if (text := " ".join(parts))}


def headlines(measures: Measures) -> list[tuple[str, float, dict[str, float]]]:
    """Each headline's title and value, and the values to judge it by."""
    found, cortex = measures.scalars(), measures.map

    def of(name: str, attribute: str = "chance") -> Any:
        return getattr(measures.results.get(name), attribute, None)

    def untrained(key: str) -> dict[str, Any]:
        return {"untrained": measures["untrained"].scalar(key)} if "untrained" in measures else {}

    references = {
        "monocular_share": untrained("monocular_share"),
        "left_share": {"if the eyes are equal": 0.5},
        "chromatic_share": untrained("chromatic_share"),
        "direction_share": untrained("direction_share"),
        "quantization_error": {"a single neuron": of("quantization", "single_error")},
        "topographic_error": {"shuffled": of("topographic_error")},
        "field_share": {"untrained, at most": 0.05},
        "circular_variance": untrained("circular_variance")
        | {"macaque": tuning.MACAQUE_CIRCULAR_VARIANCE[1]},
    }
    if cortex.retinotopic:
        width = np.ptp(measures["raster"].points, axis=0).max() if "raster" in measures else None
        references |= {
            "neighbour_angle": {"shuffled": of("neighbour_angle")},
            "selectivity": untrained("selectivity"),
            "column_spacing": {"the sheet's width": width},
            "pinwheel_density": {"noise": of("pinwheel_density"), "animals": np.pi},
        }
    else:
        references |= {
            "orientation_difference": {"shuffled": of("orientation")},
            "energy_neighbours": {"other pairs": found["energy_others"]},
            "kurtosis": {"untrained": of("sparseness", "chance_kurtosis")},
            "recovered_correlation": {"perfect": 1},
        }
        if "orientation" in measures and (used := _part(measures, "orientation")):
            references["orientation_difference"]["neurons counted"] = used
        # Neurons can resemble each other only where there are more of them than dimensions.
        if cortex.alive.sum() > cortex.weights.shape[1]:
            references["largest_cosine"] = {"orthogonal": 0, "a copy": 1}
    return [
        (SCALAR_TITLES[key], value, {k: v for k, v in others.items() if v is not None})
        for key, others in references.items()
        if (value := found[key]) is not None
    ]


def _part(measures: Measures, test: str) -> int:
    """How many neurons a test rests on, or 0 if that is most of them."""
    used = measures.neurons_in(test)
    return used if used < MOST * measures.map.alive.sum() else 0


def _fields(measures: Measures) -> Iterator[str]:
    cortex = measures.map
    if "quantization" in measures:
        found = measures["quantization"]
        yield (
            f"Each neuron learned a typical sample, and {np.count_nonzero(found.wins):,} of the "
            f"{cortex.alive.sum():,} win at least one. A sample lies {number(found.error)} from "
            f"its winner on average, against {number(found.single_error)} for a single neuron."
        )
    elif "fields" in measures:
        found, living = measures["fields"], cortex.alive[cortex.probed].sum()
        answer = "Yes." if found.share >= 0.5 else "In some neurons." if found.formed else "Hardly."
        among = "a sample of" if len(cortex.probed) < len(cortex.graph) else "the"
        yield (
            f"{answer} {found.count:,} of {among} {living:,} living neurons ({found.share:.0%}) "
            "have a clear field: a small patch of stripes, called a Gabor function, fits it "
            "better than it fits 95% of untrained neurons."
        )
    elif "sparseness" in measures and (kurtosis := measures.scalar("kurtosis")) is not None:
        yield f"They cannot be judged as patches of stripes. {measures.skipped['gabors']}"
        if (chance := measures["sparseness"].chance_kurtosis) is not None:
            yield (
                f"The responses have a kurtosis of {number(kurtosis)}, against {number(chance)} "
                "for untrained weights; higher means quiet most of the time, and at times strong."
            )
    if "recovery" in measures:
        match = number(measures["recovery"].correlation)
        yield f"A typical planted source correlates at {match} with the neuron that found it."


def _map(measures: Measures) -> Iterator[str]:
    cortex, words = measures.map, "neighbours on the graph"
    if cortex.retinotopic and "neighbour_angle" in measures:
        name, words = "neighbour_angle", "adjacent neurons"
    elif cortex.competitive:
        name = "weight_distance"
    elif "orientation" in measures and measures["fields"].formed:
        name = "orientation"
    else:
        name = "energy_correlation"
    if name not in measures:
        yield f"That cannot be tested. {measures.skipped[name]}"
        return
    test, partial, living = measures[name], _part(measures, name), cortex.alive.sum()
    ordered = measures.verdicts()[name] == "ordered"
    if name == "neighbour_angle":
        ordered = measures["orientation_map"].spectrum is not None
    if ordered and "fields" in measures and not measures["fields"].formed:
        yield "Only in the responses, since few fields have formed."
    else:
        yield "No." if not ordered else "In part." if partial else "Yes."
    unit, what = "", f"The strong responses of {words} correlate at"
    if name == "weight_distance":
        what = f"The weights of {words} differ by"
    elif name != "energy_correlation":
        unit, what = "°", f"The preferred orientations of {words} differ by"
    yield f"{what} {number(test.observed)}{unit}, against {number(test.chance)}{unit} by chance."
    if partial:
        yield f"This rests on only {partial:,} of the {living:,} living neurons."
    if "orientation_spectrum" in measures:
        spacing = measures["orientation_spectrum"].column_spacing / measures["raster"].spacing
        count = len(measures["orientation_map"].signs)
        yield f"Orientations form columns that repeat every {spacing:.1f} neurons."
        yield f"They meet in {count:,} pinwheel{'s' * (count != 1)}."


def _senses(measures: Measures) -> Iterator[str]:
    if "eyes" in measures:
        eyes = measures["eyes"]
        yield (
            f"{eyes.monocular_share:.0%} of the neurons use one eye only. The left eye dominates "
            f"{eyes.left_share:.0%} of all neurons, and the right eye {1 - eyes.left_share:.0%}."
        )
        both_hold_ground = 0.05 < eyes.left_share < 0.95
        if "ocular_spectrum" in measures and eyes.monocular_share >= 0.25 and both_hold_ground:
            yield "The two eyes' neurons lie in separate columns."
    if "colours" in measures:
        yield f"{measures['colours'].chromatic_share:.0%} of the neurons are mostly chromatic."
        yield from _clustered(measures, "colour_clustering", "Colour preference")
    if "motion" in measures:
        yield f"{measures['motion'].selective_share:.0%} of the neurons prefer one direction."
        yield from _clustered(measures, "direction_clustering", "Direction preference")


def _clustered(measures: Measures, name: str, what: str) -> Iterator[str]:
    if name in measures:
        alike = measures.verdicts()[name] == "ordered"
        yield f"{what} {'lies in patches' if alike else 'is scattered at random'}."


def _cortex(measures: Measures) -> Iterator[str]:
    if "tuning" in measures:
        own = measures.scalar("circular_variance") or 0
        low, _, high = tuning.MACAQUE_CIRCULAR_VARIANCE
        how = "sharper than" if own < low else "broader than" if own > high else "like"
        yield (
            f"Its tuning to orientation is {how} that of most cells in a macaque's visual cortex. "
            f"The circular variance, which is 0 for the sharpest tuning, is {own:.2f} in the clear "
            f"fields, and {low:.2f} to {high:.2f} in the middle half of the macaque's cells."
        )
        if "untrained" in measures and (
            chance := measures["untrained"].scalar("circular_variance")
        ):
            yield f"Untrained weights give {chance:.2f}."
    elif "fields" in measures:
        yield "Without clear fields, its tuning cannot be set beside a macaque's."
    if "orientation_spectrum" in measures and "pinwheel_density" in measures:
        test = measures["pinwheel_density"]
        yield (
            f"There are {test.observed:.1f} pinwheels in a square one column spacing wide. Animals "
            f"have about 3.1, but smooth noise has {test.chance:.1f}, so a match shows little."
        )
    elif "tuning" in measures and not measures.map.retinotopic:
        yield "Unlike cortex, all these neurons see one small patch, so columns cannot repeat far."
    elif "orientation_map" in measures and measures["orientation_map"].spectrum is None:
        yield "Orientations are mixed like salt and pepper, as in a mouse and unlike a cat."
