import ast
import subprocess
import sys
from pathlib import Path

import pytest

import wakeline as wl

SOURCE = Path(wl.__file__).parent

#: A package imports only from itself and from the rows above its own.
LAYERS = [
    {"base"},
    {"tracks"},
    {"io", "distances", "simulate"},
    {"routes", "identify", "activity"},
    {"monitor"},
    {"loading"},
    {"report"},
    {"server", "distributed"},
    {"cli"},
]


def imported_packages(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            names = [f"{node.module}.{name}" for name in names]
        yield from (
            name.partition(".")[2].partition(".")[0] for name in names if name.split(".")[0] == "wakeline"
        )


def test_packages_import_only_from_the_layers_above():
    row = {package: index for index, layer in enumerate(LAYERS) for package in layer}
    wrong = [
        f"{file.relative_to(SOURCE)} imports {imported or 'wakeline'}"
        for file in SOURCE.rglob("*.py")
        if not (own := file.relative_to(SOURCE).parts[0].removesuffix(".py")).startswith("__")
        for imported in imported_packages(file)
        if imported != own and row.get(imported, len(LAYERS)) >= row[own]
    ]
    assert wrong == []


def loaded_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stderr.split()
    )


def test_help_loads_no_heavy_library():
    loaded = loaded_by("from wakeline.cli import main; main(['--help'])")
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "polars", "scipy", "sklearn", "fastapi"}


def test_check_loads_no_learning_library(harbour, harbour_model):
    arguments = ["check", str(harbour_model), str(harbour / "today.csv")]
    loaded = loaded_by(f"from wakeline.cli import main; main({arguments!r})")
    assert "numba" in loaded
    assert not loaded & {"sklearn", "scipy.cluster", "pandas", "dask", "fastapi"}


@pytest.mark.parametrize("name", wl.__all__)
def test_every_public_name_is_documented(name):
    assert getattr(wl, name).__doc__
    assert f"`{name}" in (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
