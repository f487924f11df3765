from .pages import data_uri as data_uri
from .pages import render as render
from .run import write as write
from .run import write_picture as write_picture
from .studies import keep_figure as keep_figure
from .studies import mosaic_uri as mosaic_uri
from .studies import write_page as write_page
from .tables import write_csv as write_csv
