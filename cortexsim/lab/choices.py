"""What the menus and the slider say, and the models that this stands for."""

from collections.abc import Mapping
from dataclasses import dataclass

from cortexsim import topology
from cortexsim._util import checks
from cortexsim.errors import LimitError, SettingError
from cortexsim.experiments import Model
from cortexsim.experiments.runs import stimulus_tables
from cortexsim.experiments.runs.stimulus_tables import Table
from cortexsim.lab import menus
from cortexsim.rules.coupling import default_alpha

MOST_NEURONS, MOST_ON_A_RETINA = 1_024, 3_000
# Larger patches would be slow, and their fields too fine to see in a tile.
MOST_DIMS = 144
PATCHES = 30_000
ANNEALING, ANNEALING_ON_A_RETINA = 300, 150


class TooManyForOnePatch(LimitError):
    """The wiring would fit the lab if each neuron had its own window."""


@dataclass(frozen=True)
class Choices:
    """Each is a name in its menu.

    Attributes:
        compare: a second wiring, or None.
        gain: α as a multiple of the one that suits the graph, so that it means the same on any.
    """

    wiring: str = "Grid"
    compare: str | None = None
    images: str = "Photographs"
    input: str = "One patch"
    rule: str = "Santana"
    gain: float = 1.0

    @property
    def names(self) -> list[str]:
        """The wirings, from left to right."""
        return [name for name in (self.wiring, self.compare) if name is not None]

    def alpha(self, default: float) -> float:
        """α on a graph whose own is `default`."""
        return float(f"{self.gain * default:.3g}")

    def models(
        self, wirings: Mapping[str, str], images: Mapping[str, Table]
    ) -> list[tuple[Model, float]]:
        """For each wiring its model, and the α that suits it. The arguments are the two menus."""
        specs = [wirings[checks.choice("wiring", name, wirings)] for name in self.names]
        graphs = [topology.build(spec) for spec in specs]
        rule = menus.RULES[checks.choice("rule", self.rule, menus.RULES)]
        # Both maps get the dimensions that suit the larger, so that their stimuli are the same.
        neurons, name = max(zip(map(len, graphs), self.names, strict=True))
        stimuli = images[checks.choice("images", self.images, images)] | self._input(name, neurons)
        found, retina = [], "retinotopic" in stimuli
        for spec, graph in zip(specs, graphs, strict=True):
            if retina and not topology.has_positions(graph):
                raise SettingError(
                    "On a retina each neuron looks at its own place, and this wiring does not say "
                    "where its neurons are. First set Input to One patch."
                )
            default = default_alpha(topology.Wiring.of(graph), retina)
            table: Table = {"graph": spec, "stimuli": stimuli, "rule": {"name": rule}}
            if rule == "santana":
                table["rule"]["alpha"] = self.alpha(default)
                table["learning"] = {"annealing": ANNEALING_ON_A_RETINA if retina else ANNEALING}
            if "squint" in stimuli:
                # Its weaker competition leaves fewer neurons between the stripes.
                table["decorrelation"] = Model.load("squint").table["decorrelation"]
            found.append((Model(table), default))
        return found

    def _input(self, name: str, neurons: int) -> Table:
        """The stimuli's settings, if the largest wiring is this one."""
        table = menus.INPUTS[checks.choice("input", self.input, menus.INPUTS)] | {"count": PATCHES}
        retinotopic = "retinotopic" in table
        if neurons > (MOST_ON_A_RETINA if retinotopic else MOST_NEURONS):
            raise (LimitError if neurons > MOST_ON_A_RETINA else TooManyForOnePatch)(
                f"{name} has {neurons:,} neurons. The lab takes at most {MOST_NEURONS:,} that "
                f"share one patch, or {MOST_ON_A_RETINA:,} on a retina. Choose a smaller one."
            )
        if self.rule != "Kohonen":
            dims = min(stimulus_tables.suitable_dims(neurons), MOST_DIMS)
            return table if retinotopic else table | {"dims": dims}
        if retinotopic:
            raise SettingError(
                "Kohonen's neurons compete for one patch, so they cannot each have a window on a "
                "retina. Choose the experiment on Kohonen's map, or another rule."
            )
        return table | {"patch": 8, "whiten": False}
