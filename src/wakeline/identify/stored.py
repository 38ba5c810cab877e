"""Parts of a model as plain state, and back."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def state_of(part: Any) -> Any:
    """Dataclasses as dictionaries that name their class, at any depth."""
    if is_dataclass(part):
        values = {field.name: state_of(getattr(part, field.name)) for field in fields(part)}
        return {"part": type(part).__name__, **values}
    return [state_of(item) for item in part] if isinstance(part, list | tuple) else part


def part_of(state: Any, classes: Mapping[str, type]) -> Any:
    """The inverse of `state_of`. Only these `classes` are made, and each checks itself as it is."""
    if isinstance(state, Mapping):
        values = {name: part_of(value, classes) for name, value in state.items() if name != "part"}
        return classes[state["part"]](**values)
    return tuple(part_of(item, classes) for item in state) if isinstance(state, list) else state


def check_array(array: np.ndarray, dtype: type, *shape: int) -> None:
    """Refuse an array that a kernel could not safely read."""
    if array.dtype != dtype or array.shape != shape:
        raise ValueError(f"an array is {array.dtype} {array.shape} where {np.dtype(dtype)} {shape} belongs")
