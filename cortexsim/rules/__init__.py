"""What neurons learn: each rule is a few pure functions of arrays whose last axis is samples."""

from cortexsim.rules.base import Rule
from cortexsim.rules.bcm import BCM
from cortexsim.rules.ica import FastICA, Hyvarinen
from cortexsim.rules.kohonen import Kohonen
from cortexsim.rules.nonlinearities import NONLINEARITIES, Nonlinearity
from cortexsim.rules.oja import Oja
from cortexsim.rules.santana import Santana

__all__ = [
    "BCM",
    "NONLINEARITIES",
    "FastICA",
    "Hyvarinen",
    "Kohonen",
    "Nonlinearity",
    "Oja",
    "Rule",
    "Santana",
]
