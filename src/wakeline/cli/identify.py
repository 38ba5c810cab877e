"""`wakeline identify`: object types."""

import typer

app = typer.Typer()
