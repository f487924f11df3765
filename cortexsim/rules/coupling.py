"""The α that suits a graph, for when the user gives none.

What matters is the coupling, α times the mean in-strength. Order grows with it up to about 3,
and past that the fields of irregular graphs turn to noise.
"""

import numpy as np

from cortexsim.topology.wiring import Wiring

PAPERS_ALPHA, PAPERS_NEIGHBOURS = 0.9, 8
COUPLING = 3.0
# Where each neuron has its own window, fields stay sharp at this coupling, and maps are smoother.
COUPLING_ON_A_RETINA = 11.0


def default_alpha(wiring: Wiring, retinotopic: bool = False) -> float:
    """The paper's α or coupling on a lattice like the paper's, and otherwise a coupling of 3."""
    weights = wiring.incoming.data
    if not len(weights) or wiring.strength_is_chosen:
        return PAPERS_ALPHA
    if retinotopic:
        return alpha_for(COUPLING_ON_A_RETINA, wiring)
    degrees = np.diff(wiring.incoming.indptr)
    equal = weights.min() == weights.max() > 0 and wiring.asymmetry == 0
    # On a wide sheet most neurons have the full number of neighbours, who are few of them all.
    sheet = np.median(degrees) == degrees.max() <= len(wiring) / 20
    if equal and (degrees.max() <= PAPERS_NEIGHBOURS or sheet):
        return PAPERS_ALPHA * min(PAPERS_NEIGHBOURS / int(degrees.max()), 1) / float(weights[0])
    return alpha_for(COUPLING, wiring)


def alpha_for(coupling: float, wiring: Wiring) -> float:
    """To three digits, so that the α which is printed is the one that is used."""
    return float(f"{coupling / wiring.mean_in_strength:.3g}")
