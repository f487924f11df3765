from .bench import Bench as Bench
from .notebook import Lab as Lab
from .server import serve as serve
