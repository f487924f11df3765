"""A sweep's table, and what it says over seeds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from cortexsim._util import checks
from cortexsim.analysis import SCALAR_TITLES
from cortexsim.errors import SettingError, StorageError
from cortexsim.experiments.runs.folder import RESULT
from cortexsim.experiments.sweeps.jobs import METRICS
from cortexsim.experiments.sweeps.plan import Label
from cortexsim.simulation import Simulation, load

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Row = dict[str, Any]
Case = Mapping[str, Label]

TITLES = SCALAR_TITLES | {"objective": "Final objective", "steps_run": "Steps run"}
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds, with Student's 95% interval and his test of whether it is zero.

    One seed gives neither: `low`, `high` and `p` are then None.
    """

    values: tuple[float, ...]
    mean: float
    low: float | None
    high: float | None
    p: float | None

    @classmethod
    def of(cls, values: Sequence[float]) -> "Estimate | None":
        """None if there are no values."""
        count = len(values)
        if count < 2:
            return cls(tuple(values), values[0], None, None, None) if count else None
        mean, error = float(np.mean(values)), float(np.std(values, ddof=1) / count**0.5)
        reach = error * float(special.stdtrit(count - 1, (1 + CONFIDENCE) / 2))
        p = 2 * special.stdtr(count - 1, -abs(mean) / error) if error else mean == 0
        return cls(tuple(values), mean, mean - reach, mean + reach, float(p))

    @property
    def interval(self) -> str:
        if self.low is None:
            return "one seed, so no interval"
        return f"95% interval {self.low:z.3f} to {self.high:z.3f}"

    def __str__(self) -> str:
        return f"{self.mean:z.3f} ({self.interval})"


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """What a sweep found. A case is one value of each setting, like {"rule.alpha": 0.3}.

    Attributes:
        folder: where the files are.
        settings: the names of the settings that were varied.
        rows: a dict for each run, as in results.csv.
        reused: how many runs an earlier call had already done.
        earlier: where the table of an earlier, different sweep was moved to, if there was one.
    """

    folder: Path
    settings: tuple[str, ...]
    rows: list[Row]
    reused: int
    earlier: Path | None

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row["status"] == "failed"]

    @property
    def cases(self) -> list[Case]:
        return [dict(case) for case in self._rows_by_case]

    @property
    def measures(self) -> list[str]:
        """The measures that apply to at least one run."""
        names = [name for name in TITLES if any(row.get(name) is not None for row in self.rows)]
        # Between orthogonal neurons the cosines are rounding errors, which are not worth testing.
        crowded = any((row.get("largest_cosine") or 0) > 1e-4 for row in self.rows)
        return [name for name in names if crowded or name != "largest_cosine"]

    def table(self) -> dict[str, list[Any]]:
        """The columns of results.csv. `pandas.DataFrame` takes them."""
        names = [*self.settings, "seed", "status"]
        names += [name for row in self.rows for name in row if name not in ("folder", "error")]
        columns = dict.fromkeys([*names, "folder", "error"])
        return {name: [row.get(name) for row in self.rows] for name in columns}

    def finished(self, case: Case) -> list[Row]:
        """The rows of the case's runs that did not fail."""
        key = tuple((name, case[name]) for name in self.settings if name in case)
        if len(key) != len(case) or key not in self._rows_by_case:
            raise SettingError(f"The sweep has no case {case}. Give one like {self.cases[0]}.")
        return [row for row in self._rows_by_case[key] if row["status"] == "done"]

    def by_seed(self, measure: str, case: Case) -> dict[int, float]:
        """The measure in each of the case's runs to which it applies."""
        rows = self.finished(case)
        if rows:
            checks.choice("measure", measure, rows[0])
        return {row["seed"]: row[measure] for row in rows if row[measure] is not None}

    def estimate(self, measure: str, case: Case) -> Estimate | None:
        """The measure's mean over the case's seeds, or None where it does not apply."""
        return Estimate.of(list(self.by_seed(measure, case).values()))

    def difference(self, measure: str, case: Case, other: Case) -> Estimate | None:
        """The measure in one case less that in another, paired by seed."""
        return paired(self.by_seed(measure, case), self.by_seed(measure, other))

    def load(self, row: Row) -> Simulation:
        """A run's finished simulation."""
        return load(self._place(row) / RESULT)

    def metrics(self, row: Row) -> dict[str, Any]:
        """All of a run's measures, with their null models: its metrics.json."""
        return dict(json.loads((self._place(row) / METRICS).read_bytes()))

    def lines(self, measure: str, setting: str) -> dict[str, dict[Label, Estimate | None]]:
        """The measure at each value of one setting, for each combination of the others."""
        checks.choice("swept setting", setting, self.settings)
        lines: dict[str, dict[Label, Estimate | None]] = {}
        for case in self.cases:
            if setting in case:
                others = {name: value for name, value in case.items() if name != setting}
                lines.setdefault(name_of(others), {})[case[setting]] = self.estimate(measure, case)
        return lines

    def plot(self, measure: str, setting: str, ax: "Axes | None" = None) -> "Axes":
        """A measure against a setting: each seed, their mean and its interval."""
        from cortexsim import plot

        title = TITLES.get(measure, measure)
        return plot.against_setting(self.lines(measure, setting), setting, title, ax)

    def summary(self) -> str:
        """How many runs there were, and what went wrong in those that failed."""
        failed = len(self.failed)
        made = len(self.rows) - self.reused - failed
        lines = [f"Runs: {made:,} made, {self.reused:,} reused, {failed:,} failed."]
        for error, names in self.failures().items():
            more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
            lines.append(f"Failed: {names[0]}{more}. {error}")
        if self.earlier:
            lines.append(f"The table and page of an earlier sweep were moved to {self.earlier}.")
        return "\n".join(lines)

    def failures(self) -> dict[str, list[str]]:
        """The names of the failed runs, by their error."""
        names: dict[str, list[str]] = {}
        for row in self.failed:
            labels = {name: row[name] for name in (*self.settings, "seed") if name in row}
            names.setdefault(row["error"], []).append(name_of(labels))
        return names

    def __repr__(self) -> str:
        return f"<{type(self).__name__} in {self.folder}>\n{self.summary()}"

    @cached_property
    def _rows_by_case(self) -> dict[tuple[tuple[str, Label], ...], list[Row]]:
        cases: dict[tuple[tuple[str, Label], ...], list[Row]] = {}
        for row in self.rows:
            key = tuple((name, row[name]) for name in self.settings if name in row)
            cases.setdefault(key, []).append(row)
        return cases

    def _place(self, row: Row) -> Path:
        if "folder" not in row:
            raise StorageError(f"That run failed, and left no result. {row.get('error', '')}")
        return self.folder / str(row["folder"])


def paired(first: Mapping[int, float], second: Mapping[int, float]) -> Estimate | None:
    """The first less the second, over the seeds that both have."""
    return Estimate.of([value - second[seed] for seed, value in first.items() if seed in second])


def name_of(case: Case) -> str:
    return ", ".join(f"{name} = {value}" for name, value in case.items())
