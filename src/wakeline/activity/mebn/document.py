"""A TOML document whose values know where they stand, so that an error can name the place."""

from __future__ import annotations

import difflib
import math
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike

MOST_BYTES = 2**20


@dataclass(frozen=True)
class Entry:
    """One value of a document, or None for a key that is absent."""

    source: str
    document: str
    value: Any
    keys: tuple[str, ...] = ()

    @classmethod
    def parse(cls, document: str, source: str) -> Entry:
        try:
            return cls(source, document, tomllib.loads(document))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise WakelineError(f"{source} is not valid TOML: {error}. Correct it there.") from error

    @classmethod
    def read(cls, path: PathLike) -> Entry:
        try:
            if Path(path).stat().st_size > MOST_BYTES:
                raise WakelineError(f"{path} is larger than a theory may be (1 MiB). Check the path.")
            return cls.parse(Path(path).read_text("utf-8-sig"), str(path))
        except OSError as error:
            raise WakelineError(
                f"Cannot open the theory {path}: {error.strerror}. Check the path."
            ) from error
        except UnicodeDecodeError as error:
            raise WakelineError(f"The theory {path} is not UTF-8 text. Save it as UTF-8.") from error

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> Entry:
        return replace(self, value=self._expect(dict, "a table", {}).get(key), keys=(*self.keys, key))

    def items(self) -> list[tuple[str, Entry]]:
        return [(key, self[key]) for key in self._expect(dict, "a table", {})]

    def allow(self, *keys: str) -> None:
        """Refuse any other key, since it is most likely misspelt."""
        for key, entry in self.items():
            entry.known(key, keys, "key")

    def text(self, default: str | None = None) -> str:
        return self._expect(str, "text in quotes", default)

    def texts(self) -> list[str]:
        return [replace(self, value=item).text() for item in self._expect(list, 'a list such as ["a"]', [])]

    def flag(self) -> bool:
        return self._expect(bool, "true or false", False)

    def number(self, default: float) -> float:
        """A number above 0."""
        number = self._expect((int, float), "a number", default)
        if self and not 0 < number < math.inf:
            raise self.error(f"Expected a number above 0, not {number}.")
        return float(number)

    def known(self, name: str, names: Iterable[str], kind: str) -> str:
        """`name`, if it is one of `names`."""
        if name not in names:
            raise self.error(unknown(name, names, kind))
        return name

    def error(self, message: str) -> WakelineError:
        place = f", line {self._line()}, {'.'.join(self.keys)}" if self.keys else ""
        return WakelineError(f"{self.source}{place}: {message}")

    def _expect(self, kind: Any, description: str, default: Any) -> Any:
        value = default if self.value is None else self.value
        if not isinstance(value, kind):
            raise self.error(f"Expected {description}, not {'nothing' if value is None else repr(value)}.")
        return value

    def _line(self) -> int:
        """tomllib keeps no positions, so follow the keys down the text as far as the document has them."""
        text, place = re.sub(r"(?m)^[ \t]*#.*", "", self.document), 0
        for key in self.keys if self else self.keys[:-1]:
            spelling = re.compile(rf"""(?<![\w-])["']?{re.escape(key)}["']?(?=[ \t]*[.=\]])""")
            if found := spelling.search(text, place):
                place = found.end()
        return text.count("\n", 0, place) + 1


def unknown(name: str, names: Iterable[str], kind: str) -> str:
    """A sentence about a name that does not exist, with the nearest one or else all of them."""
    choices = sorted(names)
    if close := difflib.get_close_matches(name, choices, 1, 0.7):
        return f"There is no {kind} {name!r}. Did you mean {close[0]!r}?"
    return f"There is no {kind} {name!r}. There are: {', '.join(choices[:40]) or 'none'}."
