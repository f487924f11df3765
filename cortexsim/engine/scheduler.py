"""The one scheduler: it takes either backend through the phases of a step."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from cortexsim._util import threads
from cortexsim.engine.backend import Activity, Backend, Lesson
from cortexsim.engine.batches import Part, Sampler
from cortexsim.engine.block import Arithmetic, Block
from cortexsim.engine.competition import Population
from cortexsim.engine.progress import Mark, Progress, Reason
from cortexsim.engine.setup import Setup, Stream
from cortexsim.errors import SettingError
from cortexsim.learning import length
from cortexsim.topology.wiring import Wiring

PHASES = {
    "present": "show a block of samples; each neuron computes its drive u = w·x",
    "fire": "each neuron computes its output y",
    "deliver": "outputs travel along the edges; each neuron sums its inbox into v",
    "reply": "each neuron answers those that it heard",
    "learn": "each neuron adds the block to its Hebbian mean",
    "decorrelate": "the neurons' updates are decorrelated, and all commit together",
    "record": "the step is counted, and monitors take their readings",
}


@dataclass
class _Step:
    """A step under way. Until it is recorded, it can be dropped and run again to the same bits."""

    lesson: Lesson
    arriving: Wiring
    moving: np.ndarray
    parts: list[Part]
    start: tuple[np.ndarray, np.ndarray]
    mark: Mark
    blocks_done: int = 0
    recorded: bool = False
    activity: Activity = field(init=False)
    objective: float = field(init=False)


class Scheduler:
    """Print it to see the phases. `advance()` runs the next one; `step()` finishes the step."""

    def __init__(
        self, setup: Setup, backend: Backend, progress: Progress, record: Callable[[], None]
    ) -> None:
        self.setup, self.backend = setup, backend
        self.progress: Progress = progress
        self._record = record
        self._sampler: Sampler | None = None
        self._step: _Step | None = None
        self.next_phase = "present"

    @property
    def phases(self) -> tuple[str, ...]:
        return tuple(p for p in PHASES if p != "reply" or self.setup.rule.defines("reply"))

    def advance(self) -> str:
        """Run the next phase, and return its name."""
        phase = self.next_phase
        with threads.serial_blas():
            try:
                self._run_phase(self._current())
            except BaseException:
                self._undo()
                raise
        return phase

    def step(self) -> None:
        """Run to the end of the step, working on several blocks at once if the backend can."""
        with threads.serial_blas():
            try:
                step = self._current()
                while not step.recorded:
                    if self.next_phase == "present":
                        self._sweep(step, range(step.blocks_done, len(step.parts)))
                    self._run_phase(step)
            except BaseException:
                self._undo()
                raise

    def verdict(self) -> Reason | None:
        setup = self.setup
        patience, tolerance = setup.learning.plateau(setup.problem)
        if setup.schedule.is_random:
            patience = max(patience, round(10 / setup.schedule.update_fraction))
        whole = self.progress.batch[-1:] == [setup.stimuli.count]
        deterministic = whole and not setup.schedule.is_random
        either_way = deterministic and setup.rule.newton
        return self.progress.verdict(patience, tolerance, deterministic, either_way)

    def interrupt(self) -> None:
        """Come to a boundary between steps: count a step that has committed, drop any other."""
        if self.next_phase == "record":
            self.advance()
        if self._under_way:
            self._step = None
        self.next_phase = "present"

    def change(self, setup: Setup) -> None:
        """Go on under other conditions. Momentum is dropped, and learning picks up again."""
        self.interrupt()
        if setup.stimuli is not self.setup.stimuli:
            self._sampler = None
        self.setup, self._step = setup, None
        weights = np.where(setup.alive[:, None], self.backend.state()[0], 0.0)
        self.backend.commit(weights, np.zeros_like(weights))
        self.backend.connect(setup.living)
        self.progress.age = setup.learning.reopened(self.progress.age, setup.problem)
        self.progress.final_steps = 0

    def switch(self, make: Callable[[np.ndarray, np.ndarray], Backend]) -> None:
        """Hand the state to the backend that `make(weights, change)` builds."""
        self.interrupt()
        now, step = self.backend.state(), self._step
        backend = make(*(now if step is None else step.start))
        if step is not None:
            # Shown the last block again, the new neurons hold the same signals as the old.
            backend.begin(step.lesson, step.arriving)
            with threads.serial_blas():
                backend.follow(self._whole_block(backend, step, len(step.parts) - 1))
            backend.commit(*now)
        self.backend = backend

    def __str__(self) -> str:
        lines = [f"Step {self.progress.steps + 1}. Present to learn repeat for each block."]
        if self._step is not None and self._under_way:
            lines[0] += f" {self._step.blocks_done} of {len(self._step.parts)} blocks are done."
        for phase in self.phases:
            lines.append(f"{'>' if phase == self.next_phase else ' '} {phase:<12}{PHASES[phase]}")
        return "\n".join(lines)

    __repr__ = __str__

    @property
    def _under_way(self) -> bool:
        return self._step is not None and not self._step.recorded

    def _undo(self) -> None:
        """Go back to the start of the step, since Ctrl-C can stop a phase on any line."""
        if self._step is not None and self._under_way:
            self.backend.commit(*self._step.start)
            self.progress.rewind(self._step.mark)
            self._step = None
        self.next_phase = "present"

    def _current(self) -> _Step:
        if self._step is not None and self._under_way:
            return self._step
        setup, progress = self.setup, self.progress
        if self._sampler is None:
            seed = [setup.seed, Stream.BATCHES]
            self._sampler = Sampler(setup.stimuli.samples, seed, setup.workers)
        pace = setup.learning.pace(progress.age, setup.problem)
        # On noisy batches, exact sums fit float32 and cost nothing extra.
        precise = setup.precision == "exact" and not pace.rough
        arithmetic = Arithmetic(np.float64 if precise else np.float32, exact=precise or pace.rough)
        lesson = Lesson(setup.rule, setup.learning, pace, arithmetic)
        seed = [setup.seed, Stream.SCHEDULE, progress.steps]
        arriving, moving = setup.schedule.draw(setup.living, setup.alive, seed)
        parts = self._sampler.draw(pace, progress.drawn, len(moving))
        self.backend.begin(lesson, arriving)
        self._step = _Step(lesson, arriving, moving, parts, self.backend.state(), progress.mark())
        return self._step

    def _block(self, step: _Step, index: int) -> Block:
        every, blocks = step.lesson.pace.probe_every, range(len(step.parts))
        probe = len(blocks) / len(blocks[::every]) if every and index % every == 0 else 0
        assert self._sampler is not None
        return Block(self._sampler, step.parts[index], step.lesson.arithmetic, probe)

    def _run_phase(self, step: _Step) -> None:
        if self.next_phase == "record":
            self._count(step)
        elif self.next_phase == "decorrelate":
            self._decorrelate(step)
        else:
            self._advance_block(step, self.next_phase)

    def _advance_block(self, step: _Step, phase: str) -> None:
        with np.errstate(all="ignore"):
            if phase == "present":
                step.activity = self.backend.activity()
                step.activity.present(self._block(step, step.blocks_done))
                self.backend.follow(step.activity)
            else:
                getattr(step.activity, phase)()
        self.next_phase = self.phases[self.phases.index(phase) + 1]
        if phase == "learn":
            self._absorb(step, step.activity)

    def _sweep(self, step: _Step, blocks: range) -> None:
        workers = self.setup.workers if self.backend.parallel else 1
        done = threads.in_order(lambda b: self._whole_block(self.backend, step, b), blocks, workers)
        # A notebook keeps the last traceback, and an open generator in it would keep BLAS limited.
        with contextlib.closing(done):
            for activity in done:
                self.backend.follow(activity)
                self._absorb(step, activity)

    def _whole_block(self, backend: Backend, step: _Step, index: int) -> Activity:
        activity = backend.activity()
        # A rule that overflows is caught once, at the end of the step, with a better message.
        with np.errstate(all="ignore"):
            activity.present(self._block(step, index))
            for phase in self.phases[1:-2]:
                getattr(activity, phase)()
        return activity

    def _absorb(self, step: _Step, activity: Activity) -> None:
        self.backend.absorb(activity)
        step.blocks_done += 1
        self.next_phase = "present" if step.blocks_done < len(step.parts) else "decorrelate"

    def _decorrelate(self, step: _Step) -> None:
        setup, old = self.setup, step.start[0]
        with np.errstate(all="ignore"):
            self.backend.propose(step.moving)
            step.objective = float(self.backend.evidence().objective[setup.alive].sum())
            finite = np.isfinite(step.objective + self.backend.proposals().sum())
        if not finite:
            raise SettingError(
                f"{setup.rule} overflowed or gave NaN in step {self.progress.steps + 1}, so the "
                "weights were left as they were. Lower alpha or the edges' weights, or test a "
                "rule of your own with cs.check_rule."
            )
        population = Population(
            setup.alive, step.moving, setup.inhibitory, step.lesson, setup.workers
        )
        new = old.copy()
        new[step.moving] = setup.decorrelation.apply(self.backend, old, population)
        self.backend.commit(new, new - old)
        self.next_phase = "record"

    def _count(self, step: _Step) -> None:
        progress, pace = self.progress, step.lesson.pace
        progress.objective.append(step.objective)
        progress.change.append(float(length(self.backend.state()[1]).max()))
        progress.batch.append(sum(len(part.rows) for part in step.parts))
        # Neurons turn in pairs, so learning goes at the rate at which two update together.
        progress.age += self.setup.schedule.update_fraction**2
        progress.drawn += pace.batch
        progress.final_steps += pace.final
        self.next_phase = "present"
        self._record()
        step.recorded = True
