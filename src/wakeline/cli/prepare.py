"""`wakeline prepare`: raw files in, clean voyages out."""

from typing import Annotated

from wakeline.cli import running
from wakeline.cli.options import Settings, option, with_scale, with_thresholds
from wakeline.cli.reading import Files, Reading, with_reading
from wakeline.cli.terminal import say


@with_scale
@with_thresholds
@with_reading
def prepare(
    files: Files,
    reading: Reading,
    thresholds: Settings,
    scale: Settings,
    output: Annotated[
        str,
        option(
            "--output", "FILE", "The suffix gives the format; by default CSV on standard output.", short="-o"
        ),
    ] = "-",
) -> None:
    """Clean raw tracks and cut them into voyages or flights."""
    from wakeline.distributed.steps import prepare_traffic
    from wakeline.io.writing import check_output, write, write_table

    running.check_outputs(files, output)
    check_output(output, tracks=True)
    with running.traffic_in(files, reading, scale, output) as traffic:
        outcome, rules = prepare_traffic(traffic, **thresholds)
        running.say_voyages(files, outcome.tally, rules)
        say(f"Thresholds: {running.as_options(rules)}")
        if outcome.tracks is not None:
            write(outcome.tracks, output)
        elif outcome.table is not None:
            write_table(outcome.table, output)
    running.say_written(output)
