"""The tree of commands."""

from typing import Annotated

import typer

from wakeline.cli import activity, evaluate, identify, info, live
from wakeline.cli.check import check
from wakeline.cli.demo import demo
from wakeline.cli.learn import learn
from wakeline.cli.prepare import prepare

app = typer.Typer(
    help="Learn routes from AIS, ADS-B or GPS history, and judge new traffic against them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (demo, prepare, learn, check):
    app.command()(command)
for module in (info, live, evaluate):
    app.add_typer(module.app)
app.add_typer(identify.app, name="identify", no_args_is_help=True)
app.add_typer(activity.app, name="activity", no_args_is_help=True)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"wakeline {version('wakeline')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass
