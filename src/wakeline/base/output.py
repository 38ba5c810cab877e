"""Outputs appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wakeline.base.errors import WakelineError

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Refuse an output path that cannot be written, so that no work is spent on it."""
    target = Path(path)
    if target.is_dir():
        raise WakelineError(f"Cannot write {target}: it is a folder. Give a file name.")
    if not target.parent.is_dir():
        raise WakelineError(f"Cannot write {target}: there is no folder {target.parent}. Create it first.")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    check_writable(path)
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
