"""The numbers of Fig. 1: what one neuron makes of one patch, as far as the phases have come."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from cortexsim.lab.trial import Trial
from cortexsim.rules import Kohonen, Santana


@dataclass
class Message:
    """One edge into the neuron. `y` and `reply` are None until they have been delivered.

    Under Kohonen's rule, `y` is the sender's distance from the winner.
    """

    sender: Hashable
    strength: float
    y: float | None = None
    reply: float | None = None


@dataclass
class Signals:
    """Each is None until its phase has run. Pictures are (pixels,), dewhitened like `sim.basis`.

    Attributes:
        weights: the weights at which u is evaluated.
        pooled: what the neuron makes of y and v: ε under the paper's rule, its reply under
            Hyvärinen's, and under Kohonen's its distance from the winner, which may be infinite.
        post: the factor by which the patch counts in the Hebbian mean.
        change, change_length: how the weights moved in the step, once it has committed.
    """

    weights: np.ndarray
    inbox: list[Message] = field(default_factory=list)
    patch: np.ndarray | None = None
    u: float | None = None
    y: float | None = None
    v: float | None = None
    pooled: float | None = None
    post: float | None = None
    change: np.ndarray | None = None
    change_length: float | None = None


def read(trial: Trial, label: Hashable) -> Signals:
    sim = trial.sim
    neuron, rule, to_pixels = sim.neurons[label], sim.rule, sim.stimuli.whitening.inverse
    if trial.next_alpha is not None and isinstance(rule, Santana):
        rule = replace(rule, alpha=trial.next_alpha)
    inbox = [Message(sender, strength) for sender, strength in neuron.synapses.items()]
    found = Signals(neuron.ahead @ to_pixels, inbox)
    if trial.phase is None:
        return found
    done = sim.scheduler.phases[: sim.scheduler.phases.index(trial.phase) + 1]
    k = trial.sample(label)
    u, y, v, answer = (
        values[k : k + 1] for values in (neuron.u, neuron.y, neuron.v, neuron.answer)
    )
    found.patch, found.u = neuron.x[k] @ to_pixels, u.item()
    if "fire" in done:
        found.y = float(neuron.won[k]) if isinstance(rule, Kohonen) else y.item()
    if "deliver" in done:
        found.v, received = v.item(), neuron.inbox
        for message in inbox:
            message.y = float(received[message.sender][k])
        if isinstance(rule, Santana):
            found.pooled = rule.self_reference(y, v).item()
        elif isinstance(rule, Kohonen):
            rounds = rule.relays(neuron.context.parameters.progress) + 1
            found.pooled = rounds - y.item() if y.item() else np.inf
            for message in inbox:
                sent = float(sim.neurons[message.sender].y[k])
                message.y = rounds - sent if sent else np.inf
    if "reply" in done:
        replies = {sender: float(values[k]) for sender, values in neuron.replies.items()}
        for message in inbox:
            message.reply = replies.get(message.sender)
        found.pooled = answer.item()
    if "learn" in done:
        found.post = (neuron.post[k] if rule is sim.rule else rule.learn(u, y, v)).item()
    if "decorrelate" in done:
        found.change = neuron.change @ to_pixels
        found.change_length = float(np.linalg.norm(neuron.change))
    return found
