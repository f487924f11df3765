from . import stimuli as stimuli
from . import topology as topology
from .errors import CortexsimError as CortexsimError
from .stimuli import Stimuli as Stimuli
