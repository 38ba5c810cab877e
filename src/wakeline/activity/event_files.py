"""A file of labelled events or of groups, as a table."""

import io
import re
from pathlib import Path
from typing import Any

import polars as pl

from wakeline.activity.events import frame_of
from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike
from wakeline.io.spreadsheet import unguarded

_HEADER = re.compile(r"(?im)^(?=.*track[ _-]?ids).*?([,;\t|]).*$")
_READERS: dict[str, Any] = {".parquet": pl.read_parquet, ".json": pl.read_json, ".jsonl": pl.read_ndjson}


def read_event_file(path: PathLike, *needed: str) -> pl.DataFrame:
    """Parquet, JSON or JSON lines by suffix, and otherwise delimited text, with the needed columns."""
    reader = _READERS.get(Path(path).suffix.lower(), _delimited)
    try:
        table = reader(io.BytesIO(Path(path).read_bytes()))
        return frame_of(table, *needed)
    except OSError as error:
        raise WakelineError(f"Cannot open {path}: {error.strerror or error}. Check the path.") from error
    except (pl.exceptions.PolarsError, UnicodeDecodeError) as error:
        raise WakelineError(
            f"Cannot read {path} ({str(error).splitlines()[0]}). Save it as UTF-8 CSV, with quotes around "
            "lists of ids, or as Parquet."
        ) from error
    except WakelineError as error:
        raise WakelineError(f"{path}: {error}") from error


def _delimited(content: io.BytesIO) -> pl.DataFrame:
    """The table from the line that names track_ids onwards, without its empty rows."""
    text = content.read().decode("utf-8-sig")
    header = _HEADER.search(text)
    start, separator = (header.start(), header[1]) if header else (0, ",")
    table = pl.read_csv(text[start:].encode(), separator=separator, infer_schema=False)
    return table.filter(~pl.all_horizontal(pl.all().is_null())).with_columns(
        unguarded(pl.col(name)).alias(name) for name in table.columns
    )
