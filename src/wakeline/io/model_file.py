"""The model file: one zip with a JSON manifest and NumPy arrays. Loading it runs no code."""

from __future__ import annotations

import inspect
import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike, is_url, object_store, replacing

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
MOST_BYTES = 8 * 2**30
MOST_MANIFEST_BYTES = 256 * 2**20


class Model:
    """What every fitted model shares: settings, a fitted check, and saving.

    A constructor only stores its arguments under their own names, and learned state ends in `_`.
    """

    #: The model's name in its file.
    kind: ClassVar[str]

    def state(self) -> dict[str, Any]:
        """What was learned: JSON values and arrays of numbers, nested in lists and dictionaries."""
        raise NotImplementedError

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take back what `state` gave. Kernels do not check bounds, so check shapes and indices here."""
        raise NotImplementedError

    def settings(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def check_fitted(self) -> None:
        if not any(name.endswith("_") for name in vars(self)):
            raise WakelineError(f"This {type(self).__name__} has learned nothing yet. Call fit first.")

    def save(self, path: PathLike) -> None:
        """Write the model to a file that `wakeline.load` opens."""
        self.check_fitted()
        arrays: list[np.ndarray] = []

        def encode(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                arrays.append(value)
                return {"$array": len(arrays) - 1}
            if isinstance(value, np.generic):
                return value.item()
            raise WakelineError(f"Cannot save {path}: a model file cannot hold a {type(value).__name__}.")

        manifest = {"format": FORMAT_VERSION, "kind": self.kind, "settings": self.settings()}
        text = json.dumps({**manifest, "state": self.state()}, default=encode)
        with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            archive.writestr(zipfile.ZipInfo(MANIFEST), text, zipfile.ZIP_DEFLATED)
            for index, array in enumerate(arrays):
                with archive.open(f"arrays/{index}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)

    @classmethod
    def from_manifest(cls, manifest: Mapping[str, Any], path: PathLike) -> Self:
        """The model that `read_manifest` found in the file at `path`."""
        try:
            model = cls(**manifest["settings"])
            model.restore(manifest["state"])
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise _damaged(path, error) from error
        return model

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (f"{k}={v!r}" for k, v in self.settings().items() if repr(v) != repr(defaults[k].default))
        return f"{type(self).__name__}({', '.join(changed)})"


def read_manifest(path: PathLike) -> dict[str, Any]:
    """A model file's manifest, with its arrays in their places."""
    try:
        with zipfile.ZipFile(_fetched(path) if is_url(path) else path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > MOST_BYTES or archive.getinfo(MANIFEST).file_size > MOST_MANIFEST_BYTES:
                raise WakelineError(f"{path} unpacks to more than a model may hold ({MOST_BYTES >> 30} GiB).")
            text = archive.read(MANIFEST)
            version = json.loads(text)["format"]
            if version > FORMAT_VERSION:
                raise WakelineError(
                    f"{path} has model format {version}, newer than the {FORMAT_VERSION} that this "
                    "Wakeline reads. Upgrade Wakeline."
                )
            return json.loads(text, object_hook=lambda node: _with_array(node, archive))
    except WakelineError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise WakelineError(f"Cannot open the model {path}: {error.strerror}. Check the path.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        raise _damaged(path, error) from error


def _fetched(url: PathLike) -> io.BytesIO:
    with object_store(url) as (store, name):
        return io.BytesIO(store.cat_file(name))


def _with_array(node: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    if node.keys() != {"$array"}:
        return node
    member = archive.getinfo(f"arrays/{node['$array']}.npy")
    with archive.open(member) as content:
        np.lib.format.read_magic(content)
        shape, _, dtype = np.lib.format.read_array_header_1_0(content)
        if math.prod(shape) * dtype.itemsize != member.file_size - content.tell():
            raise ValueError("an array differs from its stated size")
        content.seek(0)
        return np.lib.format.read_array(content, allow_pickle=False)


def _damaged(path: PathLike, error: Exception) -> WakelineError:
    return WakelineError(
        f"{path} is damaged or is not a Wakeline model ({error}). Use another copy, or learn the model again."
    )
