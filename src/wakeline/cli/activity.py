"""`wakeline activity`: groups and their operations."""

import typer

app = typer.Typer()
