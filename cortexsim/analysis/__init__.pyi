from .cortical_map import CorticalMap as CorticalMap
from .cortical_map import NotApplicable as NotApplicable
from .gabor import fit_gabors as fit_gabors
