"""What commands do alike before and after their work."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from wakeline.base.errors import WakelineError
from wakeline.base.output import check_writable, is_url
from wakeline.cli.options import Settings
from wakeline.cli.terminal import say, say_counts

if TYPE_CHECKING:
    from wakeline.distributed.traffic import Tally, Traffic
    from wakeline.tracks.rules import Rules


def check_outputs(inputs: Sequence[str], *outputs: str | None) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or each other."""
    from wakeline.io.reading import files_of

    taken = {Path(file).resolve() for file in files_of(inputs) or ()}
    for output in outputs:
        if output is None or output == "-" or is_url(output):
            continue
        check_writable(output)
        if Path(output).resolve() in taken:
            raise WakelineError(
                f"{output} is an input or another output of this command. Choose another name."
            )
        taken.add(Path(output).resolve())


def start_report(report: str | None, tiles: str | None) -> None:
    """Check the tile address now, or start loading the coastline while the other work runs."""
    if report is not None and tiles is not None:
        from wakeline.report.maps import tile_host

        tile_host(tiles)
    elif report is not None:
        from wakeline.io.coast import preload

        preload()


def traffic_in(
    files: Sequence[str], reading: Settings, scale: Settings, output: str | None
) -> AbstractContextManager[Traffic]:
    from wakeline.distributed.traffic import Scale, open_traffic

    return open_traffic(files, reading, Scale(**scale), output)


def name_of(files: Sequence[str]) -> str:
    """A short name for the input, without the folders or the query of an address."""
    first = "standard input" if files[0] == "-" else Path(files[0].partition("?")[0]).name
    return first + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")


def say_tally(tally: Tally, kind: str) -> None:
    """Account for every row."""
    counts = tally.counts
    say(f"Read {counts['points']:,} points of {counts['identities']:,} identities.")
    say_counts("Rows not read: {}", tally.unread)
    say(f"Kept {counts['kept']:,} points in {counts['voyages']:,} {kind}.")
    say_counts("Points left out: {}", tally.dropped)
    say_counts("Values set aside: {}", tally.repaired)


def say_voyages(files: Sequence[str], tally: Tally, rules: Rules) -> None:
    """Account for every row, and stop if no voyage is left."""
    say_tally(tally, "voyages")
    if not tally.counts["voyages"]:
        raise WakelineError(
            f"There is no voyage in {name_of(files)}: no target moves for long enough. "
            f"Give a longer recording, or change these thresholds: {as_options(rules)}"
        )


def as_options(rules: Rules) -> str:
    return " ".join(f"--{name.replace('_', '-')} {value:.4g}" for name, value in vars(rules).items())


def totals_of(tally: Tally) -> dict[str, int]:
    return {"tracks": tally.counts["voyages"], "points": tally.counts["kept"]}


def run_shown(*arguments: object) -> None:
    """Show a command as the user would type it, and run it."""
    from wakeline.cli.app import app

    words = [str(argument) for argument in arguments]
    say(f"\n$ wakeline {shlex.join(words)}")
    app(words, standalone_mode=False)


def say_written(*outputs: str | None) -> None:
    if written := [output for output in outputs if output not in (None, "-")]:
        say(f"Wrote {', '.join(map(str, written))}.")
