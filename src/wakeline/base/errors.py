"""The one error that stands for a user's mistake, and the import of optional packages."""

import importlib
from types import ModuleType


class WakelineError(ValueError):
    """Bad input or a bad setting. The message names the cause and the remedy."""


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a package that comes with an extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise WakelineError(
            f"{purpose} needs the '{extra}' extra ({error}). "
            f'Install it from your clone of Wakeline: pip install ".[{extra}]"'
        ) from error
