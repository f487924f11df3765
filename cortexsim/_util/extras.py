"""Optional libraries, imported when a feature first needs them."""

import importlib
from types import ModuleType

from cortexsim.errors import MissingExtraError


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {module.partition('.')[0]}, which is not installed. "
            f'In the cortexsim source folder, run: pip install ".[{extra}]"'
        ) from error
