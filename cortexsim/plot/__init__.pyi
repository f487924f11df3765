from .canvas import save as save
from .fields import receptive_fields as receptive_fields
from .mosaic import Mosaic as Mosaic
from .network import graph as graph
