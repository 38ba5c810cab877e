"""`wakeline evaluate`: how well routes are told apart in a labelled file."""

import typer

app = typer.Typer()
