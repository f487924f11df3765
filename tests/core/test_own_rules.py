import numpy as np
import pytest

import cortexsim as cs
from cortexsim.rules import NONLINEARITIES, FastICA, Hyvarinen, Nonlinearity, Santana


class Energy(cs.rules.Rule):
    def fire(self, u):
        return u**2

    def learn(self, u, y, v):
        return u * (y + 0.5 * v)

    def objective(self, u, y, v):
        return y * (y + 0.5 * v) / 4


class WrongSign(Energy):
    def learn(self, u, y, v):
        return u * (y - 0.5 * v)


class InPlace(Energy):
    def fire(self, u):
        u *= u
        return u


class Global(Energy):
    def fire(self, u):
        return u**2 / np.mean(u**2)


class Random(Energy):
    def fire(self, u):
        return u**2 + np.random.default_rng().random()


class MatrixOnly(Energy):
    def fire(self, u):
        return u[:, :] ** 2


class TwoFaced(Energy):
    def fire(self, u):
        return u**2 * (1 if u.ndim == 2 else 1.0001)


class Rooted(Energy):
    def fire(self, u):
        return np.sqrt(u)


class Summed(Energy):
    def learn(self, u, y, v):
        return (u * y).sum(axis=-1)


CAUCHY = Nonlinearity(lambda u: np.log1p(u**2), lambda u: 2 * u / (1 + u**2))


@pytest.mark.parametrize(
    "rule", [Energy(), CAUCHY, Hyvarinen(), FastICA(), *(Santana(0.5, f) for f in NONLINEARITIES)]
)
def test_sound_rules_pass(rule):
    assert "learn is the derivative of the objective." in cs.check_rule(rule)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (WrongSign(), "derivative"),
        (InPlace(), "changes its input"),
        (Global(), "cannot reach it"),
        (Random(), "two results"),
        (MatrixOnly(), "single neuron"),
        (TwoFaced(), "different bits"),
        (Rooted(), "NaN"),
        (Summed(), "shape"),
        (Nonlinearity(np.square, lambda u: u), "not the derivative"),
        (Nonlinearity(np.tanh, lambda u: 1 - np.tanh(u) ** 2), "even"),
    ],
)
def test_each_fault_is_named(rule, message):
    with pytest.raises(cs.CortexsimError, match=message):
        cs.check_rule(rule)
