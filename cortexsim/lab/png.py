"""Arrays of bytes as pictures for a page."""

import base64
import io

import numpy as np
from PIL import Image


def encoded(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "png", compress_level=1)
    return file.getvalue()


def address(pixels: np.ndarray) -> str:
    return "data:image/png;base64," + base64.b64encode(encoded(pixels)).decode()
