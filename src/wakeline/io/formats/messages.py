"""Logs of NMEA, SBS and aircraft.json, through the decoders of the live feeds."""

from collections.abc import Iterator

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io.feeds.base import Decoder, LineDecoder
from wakeline.io.points import Batch
from wakeline.io.sources import Source


def read_messages(source: Source, decoder: Decoder) -> Iterator[Batch]:
    count = undated = 0
    for points in _decoded(source, decoder):
        batch = Batch(
            points, decoder.format, decoder.dropped.copy(), decoder.repaired.copy(), decoder.lasting
        )
        decoder.dropped.clear()
        decoder.repaired.clear()
        count += points.height
        undated += batch.dropped["no time"]
        yield batch
    if undated and not count:
        raise WakelineError(
            f"its {undated:,} positions have no times, and tracks need them. Log each message with its time "
            "(for NMEA, in a tag block or after the checksum), or give the live feed to `wakeline watch`."
        )


def _decoded(source: Source, decoder: Decoder) -> Iterator[pl.DataFrame]:
    yield from map(decoder.feed, source.blocks() if isinstance(decoder, LineDecoder) else source.chunks)
    last = decoder.flush()
    decoder.finish()
    yield last
