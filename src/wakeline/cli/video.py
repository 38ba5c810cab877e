"""`wakeline activity track`: a video or its detections to tracks."""

from pathlib import Path
from typing import Annotated

import typer

from wakeline.base.errors import WakelineError
from wakeline.cli.running import check_outputs
from wakeline.cli.terminal import say, say_counts


def track(
    source: Annotated[
        Path, typer.Argument(help="A video, or a MOTChallenge file of detections or tracks (.txt or .csv).")
    ],
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", help="The tracks: .csv, .parquet and so on, or .txt for MOTChallenge."
        ),
    ] = "-",
    detector: Annotated[
        str | None,
        typer.Option(help="A pretrained detector's name or folder; by default facebook/detr-resnet-50."),
    ] = None,
    types: Annotated[
        list[str] | None,
        typer.Option(
            "--type", help="A type to keep, or OLD=NEW to rename it too; repeatable. Untyped boxes take it."
        ),
    ] = None,
    fps: Annotated[
        float | None,
        typer.Option(help="Frames a second; by default what the video or seqinfo.ini states, or else 25."),
    ] = None,
    every: Annotated[int, typer.Option(help="Use every so many frames.")] = 1,
    frames: Annotated[int | None, typer.Option(help="Stop after so many frames of the source.")] = None,
    repair: Annotated[str, typer.Option(help="How to mend the tracks: auto, paper or none.")] = "auto",
    homography: Annotated[
        Path | None,
        typer.Option(help="A file with a 3 by 3 matrix to the ground, or lines of image x, y, ground x, y."),
    ] = None,
    overhead: Annotated[
        bool, typer.Option("--overhead", help="The camera looks straight down: map centres, not lower edges.")
    ] = False,
) -> None:
    """Detect and follow the objects in a video, and repair their tracks."""
    from wakeline.activity.video import track_video, write_mot
    from wakeline.io.writing import check_output, write

    check_outputs([str(path) for path in (source, homography) if path], output)
    as_mot = output.lower().endswith(".txt")
    if not as_mot:
        check_output(output, tracks=True)
    tracks = track_video(
        source,
        detector,
        fps=fps,
        types=types or (),
        every=every,
        frames=frames,
        repair=repair,
        homography=homography,
        overhead=overhead,
    )
    say_counts("Dropped {}", tracks.dropped)
    if not len(tracks) or tracks.extra is None:
        raise WakelineError(f"Nothing in {source} could be followed. Use more frames, or another detector.")
    (write_mot if as_mot else write)(tracks, output)
    last = int(tracks.time.argmax())
    summary = f"{len(tracks):,} track{'s' * (len(tracks) > 1)}, {tracks.n_points:,} boxes"
    if tracks.time[last]:  # The rate may have been assumed, so it is shown.
        summary += f", at {(tracks.extra['frame'][last] - 1) / tracks.time[last]:g} frames a second"
    say(f"{summary}.")
