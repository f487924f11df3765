from .pages import data_uri as data_uri
from .pages import render as render
from .run import write as write
from .tables import write_csv as write_csv
