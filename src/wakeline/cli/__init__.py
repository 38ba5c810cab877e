"""The command line: arguments in, a library call, output.

Commands import the library inside their bodies, so that `--help` loads none of it.
"""

import sys

from wakeline.base.errors import WakelineError


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one message and exit status 1."""
    from wakeline.cli.app import app
    from wakeline.cli.terminal import progress_bars, say

    try:
        with progress_bars():
            app(arguments, prog_name="wakeline")
    except (WakelineError, OSError) as error:
        say("\n".join([f"Error: {error}", *getattr(error, "__notes__", ())]))
        sys.exit(1)
