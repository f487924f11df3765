"""The equations in plain float64 NumPy, with nothing from cortexsim. Samples are rows."""

import networkx as nx
import numpy as np


def adjacency(graph):
    """a[k, i] is the weight with which k hears i."""
    a = nx.to_numpy_array(graph).T.copy()
    np.fill_diagonal(a, 0)
    return a


def f(u):
    return u * np.arctan(u / 2) - np.log1p(u**2 / 4)


def polar(rows):
    left, _, right = np.linalg.svd(rows, full_matrices=False)
    return left @ right


def equation_5(w, x, a, alpha):
    drive = w @ x.T
    slope = np.arctan(drive / 2)
    output = drive * slope - np.log1p(drive**2 / 4)
    return polar((slope * (output + alpha * (a @ output))) @ x)


def phi(w, x, a, alpha):
    output = f(w @ x.T)
    return float(np.sum(output * (output + alpha * (a @ output))) / (2 * len(x)))


def pooled_cost(w, x, a, epsilon=0.1):
    squares = np.square(w @ x.T)
    return float(np.mean(np.sqrt(epsilon + squares + a @ squares)))


def log_cosh_cost(w, x):
    return float(np.mean(np.log(np.cosh(np.asarray(w @ x.T, float)))))


def energy_correlations(w, x, a):
    """Between neighbours, and between all other pairs."""
    r = np.corrcoef(np.square(w @ x.T))
    pairs = np.triu_indices(len(w), 1)
    linked = (a + a.T)[pairs] != 0
    return float(r[pairs][linked].mean()), float(r[pairs][~linked].mean())
