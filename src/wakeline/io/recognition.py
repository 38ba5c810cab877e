"""Which reader a source needs, told from its first bytes and never from its name."""

import re
from collections.abc import Iterator

from wakeline.base.errors import WakelineError
from wakeline.io.formats.delimited import Header, read_delimited
from wakeline.io.formats.frames import read_parquet
from wakeline.io.formats.tracktable import read_tracktable
from wakeline.io.options import ReadOptions
from wakeline.io.points import Batch
from wakeline.io.sources import PARQUET_MAGIC, Source
from wakeline.io.tables.conversion import Table, convert
from wakeline.io.tables.segments import SO6_HEADER


def _read_so6(source: Source, options: ReadOptions) -> Iterator[Table]:
    return read_delimited(source, options, Header(SO6_HEADER, " "))


_READERS = (
    (PARQUET_MAGIC, read_parquet),
    (rb"\s*\*T\*,", read_tracktable),
    (rb"\s*(\S+ ){4}\d{6} \d{6} (\S+ ){4}\d{6} \d{6} ", _read_so6),
)


def read_source(source: Source, options: ReadOptions) -> Iterator[Batch]:
    if not source.head.strip():
        raise WakelineError("it is empty.")
    reader = next((reader for pattern, reader in _READERS if re.match(pattern, source.head)), read_delimited)
    return convert(reader(source, options), options, source.stem)
