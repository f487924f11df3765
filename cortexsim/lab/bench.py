"""The lab's state and actions. Nothing here knows of a browser."""

import os
import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cortexsim import topology
from cortexsim._util import checks
from cortexsim.errors import GraphError, LimitError, SettingError
from cortexsim.experiments import Experiment, Model
from cortexsim.experiments.runs import stimulus_tables
from cortexsim.io.opening import PathLike
from cortexsim.lab import bundle, menus
from cortexsim.lab.trial import Trial
from cortexsim.lab.uploads import File, Uploads
from cortexsim.rules import Santana
from cortexsim.rules.coupling import default_alpha
from cortexsim.stimuli import Stimuli

MOST_NEURONS = 1_024
PATCHES = 30_000
ANNEALING = 300
# Learning is quicker than the eye. It is held back, most of all while the first fields appear.
FIRST_STEPS_A_SECOND, MOST_STEPS_A_SECOND = 12, 75
LONGEST_FRAME, SECONDS_OF_LEARNING_A_FRAME = 0.3, 0.08


@dataclass(frozen=True)
class Choices:
    """What the menus and the slider say.

    Attributes:
        compare: a second wiring, or None.
        gain: α as a multiple of the one that suits the graph, so that it means the same on any.
    """

    wiring: str
    compare: str | None
    images: str
    rule: str
    gain: float = 1.0


class Bench:
    """One or two simulations that share their stimuli and rule. A failed action changes nothing.

    Args:
        graph, compare: a name in the menu of wirings, a graph spec or a file's path.
        images: a folder or file of images, to offer beside the built-in photographs.

    Attributes:
        wirings, images: the menus, with any uploads.
        trials: one for each wiring, from left to right.
        default_alphas: the α that suits each.
        selected: the side and the label of the neuron that is being looked at.
        playing: whether `tick` learns.
    """

    choices: Choices
    trials: list[Trial]
    default_alphas: list[float]
    selected: tuple[int, Hashable]

    def __init__(
        self,
        graph: PathLike = "Grid",
        compare: PathLike | None = None,
        images: PathLike | None = None,
    ) -> None:
        self.wirings, self.images = dict(menus.WIRINGS), dict(menus.IMAGES)
        self.playing, self._ticked = True, time.perf_counter()
        self._uploads = Uploads()
        self._stimuli: dict[str, Stimuli] = {}
        if images is not None:
            self.images = {"Your images": {"images": _text("images", images)}} | self.images
        first, second = self._offer(graph), None if compare is None else self._offer(compare)
        self._start(Choices(first, second, next(iter(self.images)), "Santana"))

    @property
    def has_alpha(self) -> bool:
        return isinstance(self.trials[0].sim.rule, Santana)

    @property
    def alpha(self) -> float:
        """That of the first map."""
        return _alpha(self.choices.gain, self.default_alphas[0])

    @property
    def is_moving(self) -> bool:
        """Whether `tick` would learn."""
        return self.playing and any(trial.is_learning for trial in self.trials)

    def choose(self, **choices: Any) -> None:
        """Start again with another `wiring`, `compare`, `images` or `rule`, by its menu name."""
        self._start(replace(self.choices, **choices))

    def reset(self) -> None:
        """Go back to step 0, without lesions or changed edges, and wait there."""
        selected = self.selected
        self._start(self.choices)
        self.selected, self.playing = selected, False

    def tick(self) -> None:
        """Learn for one frame, if playing."""
        before, self._ticked = self._ticked, time.perf_counter()
        rate = min(FIRST_STEPS_A_SECOND + self.trials[0].sim.steps, MOST_STEPS_A_SECOND)
        steps = max(round(rate * min(self._ticked - before, LONGEST_FRAME)), 1)
        for _ in range(steps * self.playing):
            for trial in self.trials:
                if trial.is_learning:
                    trial.step()
            if time.perf_counter() > self._ticked + SECONDS_OF_LEARNING_A_FRAME:
                break

    def next_phase(self) -> None:
        self.playing = False
        for trial in self.trials:
            trial.advance()

    def finish_step(self) -> None:
        self.playing = False
        for trial in self.trials:
            trial.step()

    def set_alpha(self, alpha: float) -> None:
        """Change the first map's α in mid-run, and the second's in proportion."""
        if not self.has_alpha:
            raise SettingError(f"The {self.choices.rule} rule has no α. Choose the Santana rule.")
        gain = checks.number("alpha", alpha, -(10**6), 10**6) / self.default_alphas[0]
        self.choices = replace(self.choices, gain=gain)
        for trial, default in zip(self.trials, self.default_alphas, strict=True):
            trial.set_alpha(_alpha(gain, default))

    def select(self, side: int, label: Hashable) -> None:
        self.trials[side].sim.neurons.row(label)
        self.selected = side, label

    def lesion(self, side: int, label: Hashable) -> str:
        self.trials[side].lesion(label)
        return f"Lesioned neuron {label}."

    def wire(self, side: int, label: Hashable) -> str:
        """Add or cut the edge from this neuron to the selected one. Returns what was done."""
        selected_side, receiver = self.selected
        if side != selected_side or label == receiver or not self.trials[side].is_alive(receiver):
            self.select(side, label)
            return ""
        done = "Added" if self.trials[side].toggle_edge(label, receiver) else "Cut"
        arrow = "→" if self.trials[side].sim.graph.is_directed() else "↔"
        return f"{done} the edge {label} {arrow} {receiver}."

    def upload_graph(self, file: File, options: str = "") -> str:
        """Make a graph file the first wiring. Returns what was understood.

        Args:
            options: what may follow a path in a graph spec, like "weight=synapses+symmetrize".
        """
        options = options.strip().lstrip(",")
        with self._uploads.trying([file]) as paths:
            spec = f'"{paths[0]}"{"," * (options[:1] not in "+")}{options}'
            if topology.spec_files(spec) != paths:
                raise GraphError(
                    f"Cannot use the options {options!r}. Write them like weight=synapses or "
                    "+symmetrize; they cannot name other files."
                )
            name = _unused(f"{file[0]} {options}".strip(), self.wirings)
            self._start(replace(self.choices, wiring=name), wirings={name: spec})
        graph = self.trials[0].sim.graph
        edges = f"{graph.number_of_edges():,} {'one-way ' * graph.is_directed()}edges"
        return " ".join(
            [f"{name}: {len(graph):,} neurons, {edges}.", *graph.graph.get("notes", ())]
        )

    def upload_images(self, files: Sequence[File]) -> str:
        """Learn from these image files. Returns what was understood."""
        with self._uploads.trying(files) as paths:
            name = _unused(files[0][0] if len(files) == 1 else f"{len(files)} files", self.images)
            table = {"images": [str(path) for path in paths]}
            self._start(replace(self.choices, images=name), images={name: table})
        return " ".join([f"Learning from {name}.", *self.trials[0].sim.stimuli.notes])

    def download(self) -> bytes:
        """A zip file of each map's result, picture and model file, with the uploads they use."""
        return bundle.pack(self.trials, self._uploads)

    def close(self) -> None:
        """Delete the uploads. That also happens when Python ends."""
        self._uploads.close()

    def _offer(self, graph: PathLike) -> str:
        """The menu's name for a wiring, which is added to the menu if it is new."""
        spec = _text("a graph", graph)
        known = [name for name, offered in self.wirings.items() if spec in (name, offered)]
        name = known[0] if known else _unused(Path(spec).name, self.wirings)
        self.wirings.setdefault(name, spec)
        return name

    def _start(self, choices: Choices, wirings: Mapping = {}, images: Mapping = {}) -> None:
        """Begin at step 0. The new `wirings` and `images` join the menus only if that works."""
        wirings, images = {**self.wirings, **wirings}, {**self.images, **images}
        names = [name for name in (choices.wiring, choices.compare) if name is not None]
        specs = [wirings[checks.choice("wiring", name, wirings)] for name in names]
        graphs = [topology.build(spec) for spec in specs]
        neurons = max(map(len, graphs))
        if neurons > MOST_NEURONS:
            raise LimitError(
                f"That graph has {neurons:,} neurons, and the lab shows at most {MOST_NEURONS:,}. "
                "Use `cortexsim run --graph` for it."
            )
        # Both maps get the dimensions that suit the larger, so that their stimuli are the same.
        stimuli = images[checks.choice("images", choices.images, images)]
        stimuli = stimuli | {"count": PATCHES, "dims": stimulus_tables.suitable_dims(neurons)}
        rule = menus.RULES[checks.choice("rule", choices.rule, menus.RULES)]
        model = Model({"stimuli": stimuli, "rule": rule})
        defaults = [default_alpha(topology.Wiring.of(graph)) for graph in graphs]
        cache, trials = dict(self._stimuli), []
        for name, spec, default in zip(names, specs, defaults, strict=True):
            changes: dict[str, Any] = {"graph": spec}
            if rule == "santana":
                changes["rule.alpha"] = _alpha(choices.gain, default)
                changes["learning.annealing"] = ANNEALING
            trials.append(Trial(name, Experiment.prepare(model.override(changes), cache)))
        self.default_alphas = defaults
        self._stimuli = {key: made for key, made in cache.items() if made is trials[0].sim.stimuli}
        self.wirings, self.images, self.choices, self.trials = wirings, images, choices, trials
        centres = trials[0].mosaic.centres
        middle = int(np.linalg.norm(centres - centres.mean(axis=0), axis=1).argmin())
        self.selected = 0, trials[0].labels[middle]


def _alpha(gain: float, default: float) -> float:
    return float(f"{gain * default:.3g}")


def _text(what: str, given: object) -> str:
    if not isinstance(given, str | os.PathLike):
        raise SettingError(
            f"The lab takes {what} by name or path, not as {type(given).__name__}, so that a model "
            "file can name it too. Save it to a file first (a graph with networkx.write_graphml)."
        )
    return os.fspath(given)


def _unused(name: str, menu: Mapping[str, object]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(menu) + 2))
    return next(each for each in (name, *numbered) if each not in menu)
