"""`wakeline info`: what a file holds."""

import json
from typing import Annotated, Any

import typer

from wakeline.cli.reading import Files, Reading, with_reading
from wakeline.cli.terminal import printable

app = typer.Typer()


@app.command()
@with_reading
def info(
    files: Files,
    reading: Reading,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Say what files hold: format, points, tracks, time span, bounds and the rows that cannot be used."""
    from wakeline.io.reading import read
    from wakeline.io.summary import summarise

    summary = summarise(read(files, **reading))
    if as_json:
        print(json.dumps(summary))
    else:
        print(printable("\n".join(f"{name:<12}{_shown(value)}" for name, value in summary.items())))


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_shown(item)}" for name, item in value.items()) or "none"
    if isinstance(value, list):
        return ", ".join(map(_shown, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) else f"{value:.10g}" if isinstance(value, float) else value
