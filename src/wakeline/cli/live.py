"""`wakeline watch` and `wakeline serve`: live verdicts."""

import typer

app = typer.Typer()
