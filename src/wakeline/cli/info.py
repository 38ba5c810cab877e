"""`wakeline info`: what a file holds."""

import typer

app = typer.Typer()
