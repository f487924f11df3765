"""The one scheduler: it takes either backend through the phases of a step."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cortexsim._util import threads
from cortexsim.engine.afferents import Block
from cortexsim.engine.context import StepContext
from cortexsim.engine.exact import Arithmetic
from cortexsim.engine.network import Network, State, Step
from cortexsim.engine.progress import Mark, Progress
from cortexsim.engine.rule_contract import initial_state
from cortexsim.engine.setup import Setup, Stream
from cortexsim.engine.vectorized import Vectorized
from cortexsim.errors import SettingError
from cortexsim.learning import length, unit

PHASES = {
    "present": "show a block of samples; each neuron computes its drive u = w·x",
    "fire": "each neuron computes its output y",
    "deliver": "outputs travel along the edges; each neuron sums its inbox into v",
    "reply": "each neuron answers those that it received from",
    "learn": "each neuron adds the block to its Hebbian mean",
    "decorrelate": "the neurons compete for their updates, and each commits its own",
    "record": "the step is counted, and monitors take their readings",
}


@dataclass
class _Plan:
    """A step under way. Until it is recorded, it can be dropped and run again identically."""

    step: Step
    batch: int
    blocks: list[Callable[[], Block]]
    start: State
    mark: Mark
    blocks_done: int = 0
    recorded: bool = False


class Scheduler:
    """Print it to see the phases. `advance()` runs the next one; `step()` finishes the step."""

    def __init__(self, network: Network, progress: Progress, record: Callable[[], None]) -> None:
        self.network, self.progress, self._record = network, progress, record
        self._plan: _Plan | None = None
        self._left = self._watched()
        self.next_phase = "present"
        # Freeing one large array teaches glibc's allocator to keep freed memory. Otherwise it
        # returns each block's arrays to the system, and faulting them in again costs a tenth.
        np.empty(30 * 2**20, np.uint8)

    @property
    def setup(self) -> Setup:
        return self.network.setup

    @property
    def phases(self) -> tuple[str, ...]:
        return tuple(p for p in PHASES if p != "reply" or self.setup.rule.defines("reply"))

    def advance(self) -> str:
        """Run the next phase, and return its name."""
        return self._run(whole_step=False)

    def step(self) -> None:
        """Run to the end of the step."""
        self._run(whole_step=True)

    def state(self) -> State:
        """The state from which a saved simulation goes on: that between two steps."""
        self.notice_edits()
        if self.next_phase == "record":
            self.advance()
        plan = self._under_way
        return self.network.state() if plan is None else plan.start

    def notice_edits(self) -> None:
        """If the user has written to a neuron, start any step under way again, and learn on."""
        now = self.network.state() if self._left else {}
        edited = {
            name: now[name]
            for name, left in self._left.items()
            if left.dtype != object and not np.array_equal(now[name], left)
        }
        if not edited:
            return
        if not np.isfinite(now["weights"]).all() or now["weights"][~self.setup.alive].any():
            raise SettingError("Give neurons finite weights, and lesioned ones only zeros.")
        if (plan := self._under_way) is not None and self.next_phase != "record":
            plan.start = plan.start | edited
            self._undo()
        self._left = self.network.state()
        self.progress.final_steps, self.progress.reason = 0, None

    def change(self, setup: Setup, description: str) -> None:
        """Go on under other conditions. Momentum is dropped, and learning picks up again."""
        old, before, progress = self.setup, self.state(), self.progress
        weights = np.where(setup.alive[:, None], before["weights"], 0.0)
        if setup.rule.unit_weights and not old.rule.unit_weights:
            weights = unit(weights)
        state = initial_state(setup.rule, weights)
        obsolete = initial_state(old.rule, weights).keys() - state.keys()
        state |= {name: array for name, array in before.items() if name not in obsolete}
        state |= {"weights": weights, "change": np.zeros_like(weights)}
        self._undo()
        mark, self._plan = progress.mark(), None
        try:
            self.network.restore(setup, state)
            progress.age = setup.learning.reopened(progress.age, setup.problem)
            progress.final_steps, progress.reason = 0, None
            self._left = self._watched()
            progress.changes.append((progress.steps, description))
        except BaseException:
            self.network.restore(old, before)
            self._left = self._watched()
            progress.rewind(mark)
            raise

    def switch(self, make: Callable[[Setup, State], Network]) -> None:
        """Hand the state to the backend that `make` builds."""
        state = self.state()
        self._undo()
        plan = self._plan
        network = make(self.setup, state if plan is None else plan.start)
        if plan is not None:
            # Shown the last block again, the new neurons hold the same signals as the old.
            with threads.serial_blas(), np.errstate(all="ignore"):
                network.begin(plan.step)
                self._show(network, plan, len(plan.blocks) - 1)
            network.assign(state)
        self._left = {}
        self.network = network
        self._left = self._watched()

    def __str__(self) -> str:
        lines = [f"Step {self.progress.steps + 1}. Present to learn repeat for each block."]
        if (plan := self._under_way) is not None:
            lines[0] += f" {plan.blocks_done} of {len(plan.blocks)} blocks are done."
        for phase in self.phases:
            lines.append(f"{'>' if phase == self.next_phase else ' '} {phase:<12}{PHASES[phase]}")
        return "\n".join(lines)

    __repr__ = __str__

    @property
    def _under_way(self) -> _Plan | None:
        return None if self._plan is None or self._plan.recorded else self._plan

    def _watched(self) -> State:
        """The state as it is left, if the user can write to it."""
        return {} if isinstance(self.network, Vectorized) else self.network.state()

    def _run(self, whole_step: bool) -> str:
        self.notice_edits()
        self._left = {}
        # A rule that overflows is caught once, at the end of the step, with a better message.
        with threads.serial_blas(), np.errstate(all="ignore"):
            try:
                plan = self._under_way or self._begin()
                while True:
                    if whole_step and self.next_phase == "present":
                        self._share_blocks(plan)
                    phase = self.next_phase
                    self._perform(phase, self.network, plan, plan.blocks_done)
                    plan.blocks_done += phase == "learn"
                    more = phase == "learn" and plan.blocks_done < len(plan.blocks)
                    later = self.phases[self.phases.index(phase) + 1 :]
                    self.next_phase = later[0] if later and not more else "present"
                    if plan.recorded or not whole_step:
                        self._left = self._watched()
                        return phase
            except BaseException:
                self._undo()
                raise

    def _perform(self, phase: str, network: Network, plan: _Plan, index: int) -> None:
        if phase == "present":
            block = plan.blocks[index]()
            every = plan.step.context.parameters.excess_every
            if every and index % every == 0:
                block.excess_share = len(plan.blocks) / len(plan.blocks[::every])
            network.present(block)
        elif phase == "record":
            self._count(plan)
        else:
            getattr(network, phase)()
        if phase == "decorrelate":
            self._require_finite()

    def _show(self, network: Network, plan: _Plan, index: int) -> Network:
        """Take a network through one block, from present to learn."""
        with np.errstate(all="ignore"):
            for phase in self.phases[:-2]:
                self._perform(phase, network, plan, index)
        return network

    def _share_blocks(self, plan: _Plan) -> None:
        """Give the remaining blocks to the threads, unless they do better by sharing each one."""
        network, waiting = self.network, range(plan.blocks_done, len(plan.blocks))
        if not isinstance(network, Vectorized) or len(waiting) <= len(network):
            return
        done = threads.in_order(
            lambda k: self._show(network.fork(), plan, k), waiting, network.workers
        )
        # A notebook keeps the last traceback, and an open generator in it would keep BLAS limited.
        with contextlib.closing(done):
            for twin in done:
                network.join(twin)
        plan.blocks_done, self.next_phase = len(plan.blocks), "decorrelate"

    def _begin(self) -> _Plan:
        setup, progress = self.setup, self.progress
        parameters = setup.learning.parameters(progress.age, setup.problem)
        arithmetic = Arithmetic.of(setup.precision, parameters.stochastic)
        context = StepContext(setup.rule, setup.learning, parameters, arithmetic)
        seed = [setup.seed, Stream.SCHEDULE, progress.steps]
        step = Step(
            context,
            *setup.schedule.draw(setup.living, setup.alive, seed),
            [setup.seed, Stream.NOISE, progress.steps],
        )
        batch = setup.afferents.batch(context, progress.drawn)
        self._plan = _Plan(step, *batch, self.network.state(), progress.mark())
        self.network.begin(step)
        return self._plan

    def _require_finite(self) -> None:
        sums = self.network.each(lambda cell, _: cell.weights.sum() + cell.evidence.objective.sum())
        if not np.isfinite(sum(sums)):
            raise SettingError(
                f"{self.setup.rule} overflowed or gave NaN in step {self.progress.steps + 1}, so "
                "the weights were left as they were. Lower alpha, the learning rate or the edges' "
                "weights, or test a rule of your own with cs.check_rule."
            )

    def _count(self, plan: _Plan) -> None:
        setup, progress, parameters = self.setup, self.progress, plan.step.context.parameters
        objectives = self.network.gather(lambda cell: cell.evidence.objective)
        progress.objective.append(float(objectives[setup.alive].sum()))
        progress.change.append(float(max(self.network.each(lambda c, _: length(c.change).max()))))
        progress.batch.append(plan.batch)
        progress.age += setup.ageing
        progress.drawn += parameters.batch
        progress.final_steps += parameters.final
        progress.reason = progress.reason or progress.verdict(setup)
        self._record()
        plan.recorded = True

    def _undo(self) -> None:
        """Go back to the start of the step, since Ctrl-C can stop a phase on any line."""
        if (plan := self._under_way) is not None:
            self.network.assign(plan.start)
            self.progress.rewind(plan.mark)
            self._plan, self._left = None, self._watched()
        self.next_phase = "present"
