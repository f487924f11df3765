"""What the engine relies on in a rule, tried on made-up signals before any run.

Neurons are handled alone or in groups, and samples in blocks that are no fair sample of the data.
So a rule that mixed neurons, or samples, would give wrong results without a word.
"""

from typing import Any

import numpy as np

from cortexsim.engine.neuron import Neuron
from cortexsim.errors import CortexsimError, RuleError
from cortexsim.rules import Rule
from cortexsim.rules.base import SIGNAL_METHODS

NEURONS, SAMPLES = 5, 24
MIXES_NEURONS = (
    "mixes neurons, so that one is affected by another whose messages cannot reach it. Look for a "
    "sum, mean or maximum over the first axis. A neuron knows of others only through v."
)
MIXES_SAMPLES = (
    "mixes samples, as mean(axis=-1) does. It sees only a block of them, in which strong ones are "
    "too frequent. Name the signal in `averaged` to get its true mean: see help(cs.rules.Rule)."
)


def initial_state(rule: Rule, weights: np.ndarray) -> dict[str, np.ndarray]:
    """The rule's own state: (neurons, 1) for a number, or as the rule shaped it."""
    state = rule.initial_state(weights.copy()).items()
    return {name: np.zeros((len(weights), 1)) + value for name, value in state}


def require_sound(rule: Rule, dims: int, has_winners: bool) -> list[str]:
    """Raise a RuleError for any breach. Return the names of the signals that it averages."""
    if not (rule.defines("fire") and rule.defines("learn")):
        raise RuleError(f"{rule} must define fire(self, u) and learn(self, u, y, v).")
    rng = np.random.default_rng(0)
    w = rng.normal(size=(NEURONS, dims))
    state = initial_state(rule, w)
    _require_free(list(state))
    sizes = np.geomspace(0.2, 5, NEURONS)[:, None]
    u, y, v = (rng.laplace(size=(3, NEURONS, SAMPLES)) * sizes).astype(np.float32)
    signals: dict[str, Any] = {"u": u, "y": np.abs(y), "v": np.abs(v)}
    signals |= {"won": (u == u.max(axis=0)).astype(np.float32)} if has_winners else {}
    values = {"w": w, "progress": 0.5, "rate": 0.1} | {n: s * sizes for n, s in state.items()}
    means: dict[str, Any] = {}
    for method, given in SIGNAL_METHODS.items():
        if rule.defines(method):
            found = _require_local(rule, method, given, signals, values)
            means |= {name: sizes for name in found if method == "averaged"}
    _require_free([*state, *means])
    for method, given in (("direction", ("hebbian",)), ("adapt", ())):
        found = _require_local(rule, method, given, {}, values | means | {"hebbian": w[::-1]})
    if unknown := found.keys() - state.keys():
        raise RuleError(f"The rule's adapt returns {min(unknown)}, which its initial_state lacks.")
    return list(means)


def _require_free(names: list[str]) -> None:
    used = {*dir(Neuron(0, np.ones(1), np.ones(1))), *Neuron.__annotations__}
    used |= {"w", "progress", "rate", "hebbian"}
    if taken := [name for name in names if name in used or names.count(name) > 1]:
        raise RuleError(f"The name {taken[0]!r} is in use. Give the rule's state or mean another.")


def _require_local(
    rule: Rule, method: str, given: tuple[str, ...], signals: dict, values: dict
) -> dict[str, np.ndarray]:
    """What the method returns for all neurons, if it gives the same for any part of them."""
    further = rule.further_inputs(method)
    if unknown := [name for name in further if name not in signals | values]:
        remedy = "It needs cs.WinnerTakeAll() as the decorrelation." * (unknown[0] == "won")
        remedy = remedy or f"It can ask for: {', '.join(sorted(signals | values))}."
        raise RuleError(f"The {method} of {rule} asks for {unknown[0]!r}. {remedy}")

    def call(neurons: Any, samples: slice, where: str) -> dict[str, np.ndarray]:
        inputs = {name: signal[neurons, samples].copy() for name, signal in signals.items()}
        for signal in inputs.values():
            signal.setflags(write=False)
        inputs |= {n: v[neurons].copy() if np.ndim(v) else v for n, v in values.items()}
        try:
            with np.errstate(all="ignore"):
                found = getattr(rule, method)(
                    *map(inputs.get, given), **{n: inputs[n] for n in further}
                )
        except CortexsimError:
            raise
        except (IndexError, ValueError) as error:
            if "read-only" in str(error):
                raise RuleError(
                    f"{method} changes its input. Write `u = u * 2`, and not `u *= 2`."
                ) from error
            raise RuleError(f"The rule's {method} fails on {where}: {error}") from error
        found = found if method in ("averaged", "adapt") else {"": found}
        for name, result in found.items():
            like = inputs.get(given[0] if given else name, result)
            if np.shape(result) != like.shape:
                raise RuleError(f"{method} returns the shape {np.shape(result)}, not {like.shape}.")
        return found

    everything = slice(None)
    whole = call(everything, everything, f"arrays for {NEURONS} neurons")
    parts: list[tuple[Any, slice, str]] = [
        (everything, everything, "gives two results for one input. Draw no random numbers in it."),
        (slice(1, 3), everything, MIXES_NEURONS),
        *((k, everything, MIXES_NEURONS) for k in range(NEURONS)),
        *[(everything, slice(5, 8), MIXES_SAMPLES)] * bool(signals),
    ]
    for neurons, samples, fault in parts:
        where = "a single neuron's arrays" if isinstance(neurons, int) else "smaller arrays"
        for name, part in call(neurons, samples, where).items():
            if not np.allclose(part, whole[name][neurons, samples], 1e-3, 1e-6, equal_nan=True):
                raise RuleError(f"The {method} of {rule} {fault}")
    return whole
