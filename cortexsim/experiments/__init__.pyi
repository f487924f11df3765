from .experiment import Experiment as Experiment
from .folder import resume as resume
from .folder import run as run
from .model import Model as Model
