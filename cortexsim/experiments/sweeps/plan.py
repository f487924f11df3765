"""Which runs a sweep makes: every combination of some settings, for each seed."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from cortexsim._util import checks
from cortexsim._util.paths import expanded
from cortexsim.errors import CortexsimError, LimitError, SettingError
from cortexsim.experiments.runs import gallery
from cortexsim.experiments.runs.experiment import Experiment
from cortexsim.experiments.runs.model import DEFAULTS, SECTIONS, Model, read_toml
from cortexsim.experiments.runs.stimulus_tables import Table
from cortexsim.io.opening import PathLike
from cortexsim.simulation import Simulation

MOST_RUNS = 100_000

Label = str | float
Seeds = int | Iterable[int]
# Does one run on so many threads. It gives the finished simulation, and any numbers of its own.
Procedure = Callable[[Experiment, int], tuple[Simulation, dict[str, float]]]


def learn(experiment: Experiment, threads: int) -> tuple[Simulation, dict[str, float]]:
    """The usual procedure: what `cortexsim run` does with the same model."""
    return experiment.run(experiment.simulation(threads), progress=False), {}


@dataclass(frozen=True, eq=False)
class Run:
    """One row of a sweep.

    Attributes:
        labels: the values that set it apart from the others, its seed included.
        model: its settings, or what is wrong with them.
    """

    labels: dict[str, Label]
    model: Model | CortexsimError
    procedure: Procedure = learn


def plan(
    source: Model | PathLike, vary: Mapping[str, Any] | None, seeds: Seeds | None
) -> list[Run]:
    """The runs of a model or a sweep file. `vary` and `seeds` replace those in the file."""
    base = Path()
    if isinstance(source, Model):
        model = source
    elif str(source) in gallery.paths() or not expanded(source).is_file():
        model = Model.load(source)
    else:
        table, folder = read_toml(expanded(source)), expanded(source).absolute().parent
        its_seeds, its_vary = table.pop("seeds", None), table.pop("vary", None)
        seeds = its_seeds if seeds is None else seeds
        if vary is None:
            vary, base = its_vary, folder
        model = _model_of(table, folder)
    axes = {k: _values(k, given) for k, given in _dotted({} if vary is None else vary).items()}
    chosen = seed_list(1 if seeds is None else seeds, model, math.prod(map(len, axes.values())))

    runs = []
    for combination in itertools.product(*axes.values()):
        changes = dict(zip(axes, combination, strict=True))
        labels = {key: _label(value) for key, value in changes.items()}
        try:
            runs += replicates(labels, model.override(changes, base), chosen)
        except CortexsimError as error:
            runs += [Run(labels | {"seed": seed}, error) for seed in chosen]
    faults = [run.model for run in runs if isinstance(run.model, CortexsimError)]
    if len(faults) == len(runs):
        raise faults[0]
    return runs


def replicates(
    labels: Mapping[str, Label], model: Model, seeds: Sequence[int], procedure: Procedure = learn
) -> list[Run]:
    """One run of the model for each seed."""
    return [Run({**labels, "seed": s}, model.override({"seed": s}), procedure) for s in seeds]


def seed_list(seeds: Seeds, model: Model, cases: int) -> list[int]:
    """The given seeds, or so many counting from the model's own, for a sweep of so many cases."""
    if isinstance(seeds, Integral | str) or not isinstance(seeds, Iterable):
        first = model.table["seed"]
        seeds = range(first, first + checks.integer("seeds", seeds, 1))
    chosen = [checks.integer("A seed", seed) for seed in itertools.islice(seeds, MOST_RUNS + 1)]
    if cases * len(chosen) > MOST_RUNS:
        raise LimitError(f"A sweep makes at most {MOST_RUNS:,} runs. Use fewer values or seeds.")
    if not chosen or len(set(chosen)) < len(chosen):
        raise SettingError("Give seeds as a count, or as a list in which no seed comes twice.")
    return chosen


def _model_of(table: Table, base: Path) -> Model:
    for key in table.keys() - DEFAULTS.keys() - {"model"}:
        if isinstance(table[key], dict):
            checks.choice("table of a sweep file:", key, ["vary", *SECTIONS])
    if "model" not in table:
        return Model(table, base)
    return Model.load(str(table.pop("model")), base).override(table, base)


def _dotted(table: object, prefix: str = "") -> Table:
    """{"rule": {"alpha": x}} as {"rule.alpha": x}. TOML reads a dotted key as the former."""
    if not isinstance(table, Mapping):
        raise SettingError("vary must be a table of settings and lists, like rule.alpha = [0, 1].")
    flat: Table = {}
    for key, value in table.items():
        nested = isinstance(value, Mapping)
        flat |= _dotted(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def _values(key: str, given: object) -> list[Any]:
    if key in ("seed", "seeds"):
        raise SettingError(
            "Seeds are not varied as a setting. Put seeds = 5 above the first table."
        )
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if isinstance(given, str) or not isinstance(given, Sequence) or not given:
        raise SettingError(f"To vary {key}, give a list of its values, not {given!r}.")
    values = [v.item() if isinstance(v, np.generic) else v for v in given[: MOST_RUNS + 1]]
    values = [str(value) if isinstance(value, Path) else value for value in values]
    if len({_label(value) for value in values}) < len(values):
        raise SettingError(f"A value of {key} is listed twice. To repeat a run, add seeds.")
    return values


def _label(value: Any) -> Label:
    """A number as it is, and anything else as short text."""
    if isinstance(value, Mapping):
        return " ".join(f"{key}={_label(inner)}" for key, inner in value.items()) or "default"
    if isinstance(value, list | tuple):
        return f"[{', '.join(str(_label(inner)) for inner in value)}]"
    if isinstance(value, bool) or value is None:
        return "default" if value is None else str(value).lower()
    return value if isinstance(value, int | float) and abs(value) < 1e300 else str(value)
