"""The live lab. `Bench` holds what happens, and `Lab` shows it in a browser or a notebook."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
