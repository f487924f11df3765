"""The results of measuring a map, and the tables and JSON that they make."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cortexsim._util import checks
from cortexsim.analysis import nulls, tuning
from cortexsim.analysis.cortical_map import CorticalMap, NotApplicable
from cortexsim.analysis.meanings import MEANINGS, SCALARS

# Properties of a Gabor fit, and the flag that says for which neurons each can be trusted.
FEATURES = {
    "orientation": "good",
    "frequency": "striped",
    "position": "good",
    "phase": "whole",
    "nx": "whole",
    "ny": "whole",
}

# The columns of the table of neurons: the result that each comes from, and its attribute.
COLUMNS = {
    "gabor_r2": ("gabors", "r2"),
    "gabor_good": ("gabors", "good"),
    "gabor_striped": ("gabors", "striped"),
    "gabor_whole": ("gabors", "whole"),
    "orientation_deg": ("gabors", "orientation"),
    "frequency_cycles_per_px": ("gabors", "frequency"),
    "phase_deg": ("gabors", "phase"),
    "centre_x_px": ("gabors", "x"),
    "centre_y_px": ("gabors", "y"),
    "sigma_across_px": ("gabors", "sigma_across"),
    "sigma_along_px": ("gabors", "sigma_along"),
    "nx": ("gabors", "nx"),
    "ny": ("gabors", "ny"),
    "grating_orientation_deg": ("tuning", "orientation"),
    "grating_frequency_cycles_per_px": ("tuning", "frequency"),
    "circular_variance": ("tuning", "circular_variance"),
    "half_bandwidth_deg": ("tuning", "half_bandwidth"),
    "kurtosis": ("sparseness", "kurtosis"),
    "sparseness": ("sparseness", "sparseness"),
    "largest_cosine": ("largest_cosines", ""),
    "share_of_samples_won": ("quantization", "wins"),
    "distance_to_neighbours": ("neighbour_distances", ""),
}
# Where the patch cuts a field off these can be anything, so the table leaves them empty.
NEED_WHOLE_FITS = ("phase", "x", "y", "sigma_across", "sigma_along", "nx", "ny")


@dataclass(frozen=True, eq=False, repr=False)
class Measures:
    """What `measure` found. `measures[name]` gives a result, or raises NotApplicable with why.

    Attributes:
        map: what was measured.
        field: what the Gabors were fitted to, "basis" or "filters".
        seed: of the null models.
        results: each measure that applies, by name.
        skipped: the reason for each that does not.
    """

    map: CorticalMap
    field: str
    seed: int
    results: dict[str, Any]
    skipped: dict[str, str]

    def __getitem__(self, name: str) -> Any:
        if checks.choice("measure", name, [*self.results, *self.skipped]) in self.skipped:
            raise NotApplicable(self.skipped[name])
        return self.results[name]

    def __contains__(self, name: object) -> bool:
        return name in self.results

    def __repr__(self) -> str:
        lines = [f"Measures of {len(self.map.graph):,} neurons"]
        for name, test in self.tests.items():
            numbers = f"{test.observed:8.3f}  chance {test.chance:7.3f}  p = {test.p:.3f}"
            lines.append(f"  {name:30}{numbers}")
        return "\n".join(lines)

    @property
    def tests(self) -> dict[str, nulls.NullTest]:
        """The tests against a null model that apply."""
        return {name: self.results[name] for name in MEANINGS if name in self}

    def adjusted_p(self) -> dict[str, float]:
        """Each test's p-value, after Holm's correction for testing them all on one map."""
        adjusted = nulls.holm([test.p for test in self.tests.values()])
        return dict(zip(self.tests, adjusted, strict=True))

    def trusted(self, feature: str) -> np.ndarray:
        """A property of the Gabor fits, with NaN where a fit is too poor to give it."""
        flag = FEATURES[checks.choice("feature", feature, FEATURES)]
        gabors = self["gabors"]
        return np.where(getattr(gabors, flag), getattr(gabors, feature).T, np.nan).T

    def scalars(self) -> dict[str, float | None]:
        """The headline numbers, under the keys of SCALAR_TITLES; None where one does not apply."""
        return {key: _median(self._value(*source)) for key, (_, *source) in SCALARS.items()}

    def neurons(self) -> dict[str, list[Any]]:
        """Columns with a value, or None, for each neuron. `pandas.DataFrame` takes them."""
        alive = self.map.alive
        table: dict[str, list[Any]] = {"neuron": list(self.map.graph), "alive": alive.tolist()}
        if "gabors" in self:
            table["gabor_fitted_to"] = [self.field] * len(alive)
            table["position_x_px"], table["position_y_px"] = _plain(self["gabors"].position.T)
        for column, source in COLUMNS.items():
            if (values := self._value(*source)) is not None:
                if source[1] in NEED_WHOLE_FITS:
                    values = np.where(self["gabors"].whole, values, np.nan)
                table[column] = _plain(values)
        return table

    def to_json(self) -> dict[str, Any]:
        """Nested data for strict JSON. A measure that does not apply holds only its reason."""
        adjusted = self.adjusted_p()
        entries: dict[str, dict[str, Any]] = {
            name: {"not_applicable": reason} for name, reason in self.skipped.items()
        }
        for name, result in self.results.items():
            entries[name] = _summary(result) | self._context(name)
            if name in adjusted:
                words = {"quantity": MEANINGS[name].quantity, "null_model": MEANINGS[name].null}
                entries[name] |= {"p_holm": adjusted[name], "draws": len(result.null), **words}
        return _plain(
            {
                "neurons": len(self.map.graph),
                "alive": self.map.alive.sum(),
                "samples": self.map.samples_note,
                "seed": self.seed,
                "headlines": self.scalars(),
                "measures": dict(sorted(entries.items())),
            }
        )

    def _value(self, name: str, attribute: str) -> Any:
        result = self.results.get(name)
        return getattr(result, attribute) if attribute and result is not None else result

    def _context(self, name: str) -> dict[str, Any]:
        if name == "gabors":
            medians = {key: _median(self.trusted(key)) for key in ("frequency", "nx", "ny")}
            return {"fitted_to": self.field, "median_of_trusted_fits": medians}
        if name == "tuning":
            return {
                "macaque_circular_variance_quartiles": tuning.MACAQUE_CIRCULAR_VARIANCE,
                "macaque_median_half_bandwidth": tuning.MACAQUE_HALF_BANDWIDTH,
            }
        # Pinwheels are counted only beside their null, under "pinwheel_density".
        return {"drawn": True} if name == "orientation_map" else {}


def _summary(result: Any) -> dict[str, Any]:
    """A result's plain numbers, with counts and medians in place of its arrays over neurons."""
    if isinstance(result, float):
        return {"value": result}
    if isinstance(result, np.ndarray):
        return {"median": _median(result)}
    summary = {}
    for key, value in vars(result).items():
        if isinstance(value, int | float | tuple | None):
            summary[key] = value
        elif key in ("good", "whole"):
            summary[key] = value.sum()
        elif key in ("r2", "circular_variance", "half_bandwidth", "kurtosis", "sparseness"):
            summary[f"median_{key}"] = _median(value)
    return summary


def _median(values: Any) -> float | None:
    known = np.asarray(np.nan if values is None else values, float)
    known = known[np.isfinite(known)]
    return float(np.median(known)) if known.size else None


def _plain(value: Any) -> Any:
    """Python's own types all the way down, with None for NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
