"""Open a model file of any kind."""

import importlib
from typing import Any

from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike
from wakeline.io.model_file import read_manifest

#: The public class behind each kind of model file.
KINDS = {
    "monitor": "Monitor",
    "routes": "RouteFinder",
    "types": "TypeClassifier",
    "activity": "ActivityDetector",
}


def load(path: PathLike, kind: str | None = None) -> Any:
    """The model that `save` wrote to `path`. With `kind`, a model of any other kind is refused."""
    manifest = read_manifest(path)
    found = str(manifest.get("kind"))
    if found not in KINDS:
        raise WakelineError(f"{path} holds a model of the unknown kind {found!r}. Upgrade Wakeline.")
    if kind not in (None, found):
        raise WakelineError(f"{path} holds a {KINDS[found]}, but this needs a {KINDS[kind]}.")
    return getattr(importlib.import_module("wakeline"), KINDS[found]).from_manifest(manifest, path)
