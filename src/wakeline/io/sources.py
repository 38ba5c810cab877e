"""Where bytes come from: files, folders, globs, archives, standard input and object stores."""

import bz2
import codecs
import glob
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.base.output import is_url
from wakeline.io import limits

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK = 1 << 20
PARQUET_MAGIC = b"PAR1"
_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (EOFError, zlib.error, zstd.ZstdError, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile)
#: Files in a folder or an archive that hold no tracks.
_ASIDE = re.compile(
    r"(?i)^([._]|readme|licen[cs]e|copyright|thumbs\.db)"
    r"|\.(md|pdf|html?|png|jpe?g|gif|svg|docx?|crc|py|ipynb|wakeline)$"
)


@dataclass
class Source:
    """One file, unpacked."""

    name: str
    head: bytes
    """Its first bytes, which tell the format."""
    chunks: Iterator[bytes]
    """All its bytes, the head too."""
    location: str | None = None
    """Where polars can open it, if it is not packed or piped."""
    labels: Counter[str] = field(default_factory=Counter)
    """The names given so far, in this and the other sources of one `read`, to tracks without an identity."""

    def track_name(self, label: str | None = None) -> str:
        """A name for a track without an identity: its label or the file's name, numbered if that is taken."""
        label = (label or "").strip() or self.stem
        self.labels[label] += 1
        return label if self.labels[label] == 1 else f"{label} ({self.labels[label]})"

    @property
    def stem(self) -> str:
        return re.sub(
            r"(?i)(\.\w{1,7})?(\.(gz|zst|bz2|xz))?$", "", re.split(r"[/\\]", self.name)[-1], count=1
        )

    def whole(self) -> bytes:
        """All the bytes, for a format that cannot be read in pieces."""
        data = bytearray()
        too_large = self.location is not None and Path(self.location).stat().st_size > limits.MAX_DOCUMENT
        while not too_large and (chunk := next(self.chunks, None)) is not None:
            data += chunk
            too_large = len(data) > limits.MAX_DOCUMENT
        if too_large:
            raise WakelineError(
                f"it is over the limit of {limits.MAX_DOCUMENT >> 20} MB for a file that is parsed whole. "
                "Split it, or save it as CSV or plain Parquet."
            )
        return bytes(data)

    def blocks(self, size: int = 4 * CHUNK, longest: int = limits.MAX_LINE) -> Iterator[bytes]:
        """Whole lines, about `size` bytes at a time. Only the file's last line may lack its line end."""
        held: list[bytes] = []
        count = open_line = 0
        for chunk in self.chunks:
            end = chunk.rfind(b"\n") + 1
            if open_line + (chunk.find(b"\n") if end else len(chunk)) > longest:
                raise WakelineError(
                    f"it has a line over the limit of {longest >> 20} MB. Is it the right file?"
                )
            open_line = len(chunk) - end if end else open_line + len(chunk)
            count += len(chunk)
            if end and count >= size:
                yield b"".join([*held, chunk[:end]])
                held, count = [chunk[end:]], open_line
            else:
                held.append(chunk)
        if count:
            yield b"".join(held)


@contextmanager
def named_errors(name: str) -> Iterator[None]:
    """Whatever goes wrong with a source in the block becomes one message that names it."""
    try:
        yield
    except WakelineError as error:
        raise WakelineError(f"Cannot read {name}: {error}") from error
    except _DAMAGE as error:
        raise WakelineError(
            f"Cannot read {name}: it is damaged or cut short ({error}). Fetch it again."
        ) from error
    except OSError as error:
        raise WakelineError(f"Cannot read {name}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise WakelineError(
            f"Cannot read {name}: it is not {getattr(error, 'encoding', 'valid')} text. "
            "Save it as UTF-8, or name its encoding with --encoding, such as cp1252 or utf-16 "
            '(in Python, encoding="cp1252").'
        ) from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise WakelineError(f"Cannot read {name}: {cause}. Is it damaged?") from error


def expand(path: str) -> list[str]:
    """The files that a path, a folder or a glob stands for, in order of name."""
    place = Path(path).expanduser()
    if path == "-" or is_url(path):
        return [path]
    if place.is_dir():
        found = [
            file for file in place.rglob("*") if file.is_file() and not _is_aside(file.relative_to(place))
        ]
    elif place.exists():
        return [str(place)]
    elif re.search(r"[*?[]", path):
        found = [file for file in map(Path, glob.glob(str(place), recursive=True)) if file.is_file()]  # noqa: PTH207
    else:
        raise WakelineError(f"Cannot read {path}: there is no such file.")
    if not found:
        raise WakelineError(f"Cannot read {path}: there are no files there.")
    return sorted(map(str, found))


def _is_aside(path: Path) -> bool:
    return bool(_ASIDE.search(path.name)) or any(part.startswith((".", "__")) for part in path.parts)


def open_sources(path: str, encoding: str | None, advance: Callable[[int], None]) -> Iterator[Source]:
    """The file at `path`, or each file in it if it is an archive. `advance` is told of the bytes read."""
    if path == "-":
        yield from _unpack("standard input", sys.stdin.buffer, encoding, _Meter(advance))
    elif is_url(path):
        yield from _remote(path)
    else:
        with Path(path).open("rb") as file:
            yield from _unpack(path, file, encoding, _Meter(advance), path if Path(path).is_file() else None)


class _Meter:
    """Counts a file's bytes before and after unpacking, and refuses a file that swells beyond the limit."""

    def __init__(self, advance: Callable[[int], None]) -> None:
        self._advance = advance
        self._packed = self._unpacked = 0

    def packed(self, count: int) -> None:
        self._packed += count
        self._advance(count)

    def chunks(self, stream: IO[bytes]) -> Iterator[bytes]:
        while chunk := stream.read(CHUNK):
            self._unpacked += len(chunk)
            if self._unpacked > max(limits.ALWAYS_UNPACKED, limits.MAX_RATIO * self._packed):
                raise WakelineError(
                    f"it unpacks to over {limits.MAX_RATIO} times its size, which is the limit. "
                    "If you trust it, unpack it yourself."
                )
            yield chunk


class _Counted(io.RawIOBase):
    """A stream that reports how much is read from it."""

    def __init__(self, stream: IO[bytes], count: Callable[[int], None]) -> None:
        self._stream, self._count = stream, count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)  # type: ignore[attr-defined]
        self._count(size)
        return size


def _unpack(
    name: str, file: IO[bytes], encoding: str | None, meter: _Meter, location: str | None = None
) -> Iterator[Source]:
    stream = io.BufferedReader(_Counted(file, meter.packed))
    if not stream.peek(4).startswith(_ZIP_MAGIC):
        yield _source(name, stream, encoding, meter, location)
        return
    with zipfile.ZipFile(location or io.BytesIO(Source(name, b"", meter.chunks(stream)).whole())) as archive:
        if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
            raise WakelineError("it is a workbook or an office document. Save the table as CSV.")
        members = [m for m in archive.infolist() if not m.is_dir() and not _is_aside(Path(m.filename))]
        if not members:
            raise WakelineError("the archive holds no data files.")
        for member in sorted(members, key=lambda member: member.filename):
            meter.packed(member.compress_size)
            try:
                packed = archive.open(member)
            except (RuntimeError, NotImplementedError) as error:
                raise WakelineError(f"{error}. Unpack it first.") from error
            with packed:
                yield _source(f"{name}/{member.filename}", packed, encoding, meter)


def _source(
    name: str, stream: Any, encoding: str | None, meter: _Meter, location: str | None = None
) -> Source:
    start = stream.peek(8)
    for magic, unpacker in _UNPACKERS.items():
        if start.startswith(magic):
            stream, location = unpacker(stream), None
    chunks = meter.chunks(stream)
    if encoding is not None and not start.startswith(PARQUET_MAGIC):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding))
    head = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
    return Source(name, head, chain([head], chunks), location)


def _remote(url: str) -> Iterator[Source]:
    """Polars fetches from object stores, with the credentials of the environment."""
    if re.search(r"(?i)(\.(geo)?parquet|\.pq|/)(\?.*)?$", url):
        yield Source(url, PARQUET_MAGIC, iter([]), url)
        return
    batches = pl.scan_lines(url, include_file_paths="file").collect_batches()
    parts = (part for batch in batches for part in batch.partition_by("file"))
    for name, group in groupby(parts, lambda part: part["file"][0]):
        texts = ((part["line"].str.join("\n").item() + "\n").encode() for part in group)
        chunks = (text[at : at + CHUNK] for text in texts for at in range(0, len(text), CHUNK))
        head = next(chunks).removeprefix(codecs.BOM_UTF8)
        yield Source(name, head, chain([head], chunks))
