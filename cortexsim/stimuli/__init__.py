"""Samples in: photographs, sample matrices and planted sources, whitened for the neurons."""

from cortexsim.stimuli.images import photographs, read_images
from cortexsim.stimuli.layout import Layout
from cortexsim.stimuli.stimuli import Stimuli
from cortexsim.stimuli.viewing import Viewing
from cortexsim.stimuli.whitening import Whitening

__all__ = ["Layout", "Stimuli", "Viewing", "Whitening", "photographs", "read_images"]
