"""The folder of a partitioned run. Finished pieces stay in it, so an interrupted run can resume."""

import hashlib
import json
import pickle
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from wakeline.base.output import replacing

#: Rows of a partition are read back in runs about this long.
ROW_GROUP = 32_768


def fingerprint(*things: Any) -> str:
    """A name that changes when any of these, or Wakeline, does. Nothing is ever unpickled."""
    return hashlib.sha256(pickle.dumps((version("wakeline"), things))).hexdigest()[:16]


def once(stem: Path, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Do a piece of work and note its result, unless a note shows that it is done."""
    note = stem.with_name(f"{stem.name}.json")
    if not note.exists():
        text = json.dumps(work())
        with replacing(note) as temporary:
            temporary.write_text(text)
    return json.loads(note.read_text())


def store(table: pl.DataFrame, path: Path) -> str:
    """Save a table for a later step, and return the file's name."""
    with replacing(path) as temporary:
        plain = table.cast({pl.selectors.categorical(): pl.String})
        plain.write_parquet(temporary, compression="lz4", statistics=False, row_group_size=ROW_GROUP)
    return path.name


def stored(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)
