"""The facts that `wakeline info` prints."""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from wakeline.tracks.collection import Tracks

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def summarise(tracks: Tracks) -> dict[str, Any]:
    """What was read, as plain values. The medians of speed and altitude show a wrong unit at a glance."""
    start, end = (
        (_EPOCH + timedelta(seconds=time)).isoformat().replace("+00:00", "Z") if tracks.dated else time
        for time in (float(tracks.starts.min()), float(tracks.ends.max()))
    )
    measures = {"alt_m": tracks.alt, "speed_m_s": tracks.speed}
    known = {name: values[~np.isnan(values)] for name, values in measures.items()}
    return {
        "format": tracks.format,
        "points": tracks.n_points,
        "tracks": len(tracks),
        "start": start,
        "end": end,
        "geographic": tracks.geographic,
        "bounds": list(tracks.bounds),
        "median": {name: round(float(np.median(values)), 2) for name, values in known.items() if len(values)},
        "columns": [] if tracks.extra is None else tracks.extra.columns,
        "dropped": dict(tracks.dropped),
        "repaired": dict(tracks.repaired),
    }
