"""Outputs appear whole or not at all, on disk or in an object store."""

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wakeline.base.errors import WakelineError, require

PathLike = str | os.PathLike[str]


def is_url(path: PathLike) -> bool:
    return re.match(r"[a-zA-Z][a-zA-Z0-9]+://", os.fspath(path)) is not None


@contextmanager
def object_store(url: PathLike) -> Iterator[tuple[Any, str]]:
    """The fsspec file system of a URL and the path in it. A failure in the block becomes one message."""
    fsspec = require("fsspec", "dask", "A model or an output in an object store")
    try:
        yield fsspec.url_to_fs(os.fspath(url))
    except WakelineError:
        raise
    except Exception as error:  # Each store's client has errors of its own.
        raise WakelineError(f"Cannot use {url}: {error!r}.") from error


def check_writable(path: PathLike) -> None:
    """Refuse an output path that cannot be written, so that no work is spent on it."""
    if is_url(path):
        with object_store(path):
            return
    target = Path(path)
    if target.is_dir():
        raise WakelineError(f"Cannot write {target}: it is a folder. Give a file name.")
    if not target.parent.is_dir():
        raise WakelineError(f"Cannot write {target}: there is no folder {target.parent}. Create it first.")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    check_writable(path)
    if is_url(path):
        with tempfile.TemporaryDirectory() as folder:
            yield (local := Path(folder, Path(path).name))
            with object_store(path) as (store, name):
                store.put_file(str(local), name)
        return
    if Path(path).exists() and not Path(path).is_file():  # A device or a pipe must not be renamed over.
        yield Path(path)
        return
    target = Path(path).resolve()
    temporary = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        with temporary.open("ab") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        raise WakelineError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        temporary.unlink(missing_ok=True)
