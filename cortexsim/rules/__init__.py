"""What neurons learn: each rule is a few pure functions of arrays whose last axis is samples."""

from cortexsim.rules.base import Rule
from cortexsim.rules.ica import FastICA, Hyvarinen
from cortexsim.rules.nonlinearities import NONLINEARITIES, Nonlinearity
from cortexsim.rules.santana import Santana

__all__ = ["NONLINEARITIES", "FastICA", "Hyvarinen", "Nonlinearity", "Rule", "Santana"]
