from .pages import render as render
from .run import write as write
from .run import write_picture as write_picture
from .studies import study_files as study_files
from .tables import write_csv as write_csv
