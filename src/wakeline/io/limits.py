"""The limits past which input is refused."""

#: Bytes in a line of a table or of a message log.
MAX_LINE = 1 << 20
#: Columns in a table.
MAX_COLUMNS = 2000
#: Levels of nesting in JSON or XML.
MAX_DEPTH = 64
#: Bytes in what is parsed whole: a JSON or XML document, packed Parquet, one Tracktable trajectory.
MAX_DOCUMENT = 512 << 20
#: A packed file may unpack to this many times its size...
MAX_RATIO = 200
#: ...or to this many bytes, if that is more.
ALWAYS_UNPACKED = 64 << 20
