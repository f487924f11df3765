"""Cortical maps that organize themselves, on any graph of neurons."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `cortexsim --help` answers at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
