"""`wakeline check`: a model and new traffic in, a verdict for each voyage out."""

from typing import Annotated

import typer

from wakeline.cli import running
from wakeline.cli.options import Report, Settings, Tiles, option, with_scale, with_thresholds
from wakeline.cli.reading import Files, Reading, with_reading
from wakeline.cli.terminal import say


@with_scale
@with_thresholds
@with_reading
def check(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file from `wakeline learn`.")],
    files: Files,
    reading: Reading,
    thresholds: Settings,
    scale: Settings,
    output: Annotated[
        str,
        option("--output", "FILE", "The table of verdicts; by default CSV on standard output.", short="-o"),
    ] = "-",
    report: Report = None,
    tiles: Tiles = None,
) -> None:
    """Judge each voyage: on a route, on none but seen before, or an outlier."""
    from wakeline.distributed.steps import check_traffic
    from wakeline.io.writing import check_output, write_table
    from wakeline.loading import load

    monitor = load(model, "monitor")
    running.check_outputs([model, *files], output, report)
    check_output(output)
    running.start_report(report, tiles)
    with running.traffic_in(files, reading, scale, output) as traffic:
        outcome, rules = check_traffic(traffic, monitor, report is not None, **thresholds)
        running.say_voyages(files, outcome.tally, rules)
        assert outcome.table is not None
        write_table(outcome.table, output)
        if report is not None and outcome.tracks is not None:
            from wakeline.report.alerts import write_alerts_report

            write_alerts_report(
                report,
                outcome.tracks,
                outcome.table.lazy().collect(),
                monitor.routes_,
                title=f"Alerts in {running.name_of(files)}",
                risk=monitor.risk_,
                totals=running.totals_of(outcome.tally),
                tiles=tiles,
            )
    counts, chance = outcome.tally.answers, monitor.risk_ * outcome.tally.counts["voyages"]
    say(
        f"Verdicts: on route {counts['on route']:,}, seen before {counts['seen before']:,}, outlier "
        f"{counts['outlier']:,} (chance alone gives about {chance:,.1f})."
    )
    running.say_written(output, report)
