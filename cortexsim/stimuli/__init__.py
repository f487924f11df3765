"""Samples in: photographs, sample matrices and planted sources, whitened for the neurons."""

from cortexsim.stimuli.images import photographs, read_images
from cortexsim.stimuli.stimuli import Stimuli
from cortexsim.stimuli.whitening import Whitening

__all__ = ["Stimuli", "Whitening", "photographs", "read_images"]
