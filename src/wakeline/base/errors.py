"""The one error that stands for a user's mistake, and the checks that raise it everywhere."""

import importlib
from numbers import Real
from types import ModuleType


class WakelineError(ValueError):
    """Bad input or a bad setting. The message names the cause and the remedy."""


def check_size(name: str, value: object) -> None:
    """Refuse a setting that is not a number of 0 or more."""
    if not isinstance(value, Real) or not float(value) >= 0:
        raise WakelineError(f"{name} must be a number of 0 or more, not {value!r}.")


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a package that comes with an extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise WakelineError(
            f"{purpose} needs the '{extra}' extra ({error}). "
            f'Install it from your clone of Wakeline: pip install ".[{extra}]"'
        ) from error
