"""Which reader a source needs, told from its first bytes and never from its name."""

import re
from collections.abc import Iterator

from wakeline.base.errors import WakelineError
from wakeline.io.feeds.decoding import decoder_for
from wakeline.io.formats.delimited import has_header, read_delimited, read_so6
from wakeline.io.formats.frames import read_parquet
from wakeline.io.formats.igc import read_igc
from wakeline.io.formats.json_files import read_json
from wakeline.io.formats.messages import read_messages
from wakeline.io.formats.tracktable import read_tracktable
from wakeline.io.formats.xml_files import read_xml
from wakeline.io.options import ReadOptions
from wakeline.io.points import Batch
from wakeline.io.sources import PARQUET_MAGIC, Source
from wakeline.io.tables.conversion import convert

_READERS = (
    (PARQUET_MAGIC, read_parquet),
    (rb"\s*\*T\*,", read_tracktable),
    (rb"\s*(\S+ +){4}\d{6} +\d{6} +(\S+ +){4}\d{6} +\d{6} ", read_so6),
    (rb"\s*<(\?xml|!|(\w+:)?(gpx|kml))", read_xml),
    (rb"\s*A[^\r\n]*\s+([A-Z][^\r\n]*[\r\n]+){0,50}?H[FOP][A-Z]{3}[^,;\r\n]*(,\d+)?[\r\n]", read_igc),
    (rb'\s*(\{\s*["}]|\[\s*[][{])', read_json),
)


def read_source(source: Source, options: ReadOptions) -> Iterator[Batch]:
    if not source.head.strip():
        raise WakelineError("it is empty.")
    start = source.head[: 1 << 13]
    reader = next((reader for pattern, reader in _READERS if re.match(pattern, start)), read_delimited)
    may_be_log = reader is read_json or (reader is read_delimited and not has_header(source.head, options))
    if may_be_log and (decoder := decoder_for(source.head, options.time_zone)):
        return read_messages(source, decoder)
    return convert(reader(source, options), options, source.track_name)
