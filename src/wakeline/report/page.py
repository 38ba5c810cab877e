"""The frame of every report: one HTML file that works offline, in which users' text stays text.

Build markup with `element` and its kin. They escape every plain string, and pass only `Html` through.
"""

import base64
import hashlib
import html
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from importlib.resources import files
from numbers import Integral, Real
from typing import Any

from wakeline.base.output import PathLike, replacing

#: Colours of routes, types or groups. None is red, which stands for an alert.
PALETTE = (
    *("#2563eb", "#e08a00", "#0d9467", "#9333ea", "#0aa2c0", "#d6409f"),
    *("#6b9b0c", "#9a5b2b", "#4338ca", "#0f6b74", "#b59a00", "#8b6fd6"),
)
MOST_ROWS = 2000
_VOID = {"br", "hr", "img", "input", "meta", "link"}


class Html(str):
    """Markup that is safe as it stands. Never make one from a user's text."""


def join(*parts: Any) -> Html:
    """Text, numbers, `Html` and iterables of them, one after another. None is left out."""
    return Html("".join(_markup(part) for part in parts))


def _markup(part: Any) -> str:
    if isinstance(part, Html):
        return part
    if isinstance(part, Iterable) and not isinstance(part, str):
        return join(*part)
    return "" if part is None else html.escape(str(part))


def element(tag: str, *children: Any, **attributes: Any) -> Html:
    """An HTML or SVG element. `class_` gives `class`, `stroke_width` gives `stroke-width`; None omits."""
    pairs = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for name, value in attributes.items()
        if value is not None
    )
    return Html(f"<{tag}{pairs}>" if tag in _VOID else f"<{tag}{pairs}>{join(*children)}</{tag}>")


def section(heading: str, *children: Any) -> Html:
    """A card with a heading."""
    return element("section", element("h2", heading), *children, class_="card")


def note(*children: Any) -> Html:
    """A paragraph of small print."""
    return element("p", *children, class_="note")


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def swatch(index: int) -> Html:
    """A dot in the colour with this index."""
    return element("span", class_="swatch", style=f"background:{colour(index)}")


def shown(value: Any) -> Any:
    """A value as a reader wants it: 12,345, 0.0123, 2020-12-01 08:15:00, or a dash for what is missing."""
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Real):
        number = float(value)
        return f"{number:,.0f}" if isinstance(value, Integral) or abs(number) >= 100 else f"{number:.3g}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else value


def table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Html:
    """A table; for a frame, `table(frame.columns, frame.rows())`. Rows past `MOST_ROWS` are only counted."""
    listed = list(rows)
    kinds = ["number" if isinstance(value, Real) else None for value in listed[0]] if listed else []

    def line(tag: str, cells: Sequence[Any]) -> Html:
        classes = kinds or [None] * len(cells)
        return element("tr", (element(tag, shown(c), class_=k) for c, k in zip(cells, classes, strict=True)))

    body = element("tbody", (line("td", row) for row in listed[:MOST_ROWS]))
    return join(
        element("div", element("table", element("thead", line("th", header)), body), class_="scroll"),
        note(f"The first {MOST_ROWS:,} of {len(listed):,} rows.") if len(listed) > MOST_ROWS else None,
    )


def asset(name: str, package: str = "wakeline.report") -> str:
    """The text of a file in a package's `assets` folder."""
    return (files(package) / "assets" / name).read_text("utf-8")


def render_page(
    title: str,
    *body: Any,
    subtitle: str = "",
    facts: Mapping[str, Any] | None = None,
    data: Any = None,
    scripts: Sequence[str] = (),
    styles: Sequence[str] = (),
    hosts: Sequence[str] = (),
) -> str:
    """A whole page: a header with the `facts` as large figures, then the `body`.

    `scripts` and `styles` are source text, as from `asset`. Scripts run in order, after `page.js`, which
    gives them `data` as `DATA`. The page's policy lets no other script run, not even an `onclick`, and no
    request leave except to `hosts`.
    """
    scripts = [source.replace("</script", "<\\/script") for source in (asset("page.js"), *scripts)]
    figures = (
        element("div", element("b", shown(value)), element("span", name))
        for name, value in (facts or {}).items()
    )
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=_policy(scripts, hosts)),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("meta", name="referrer", content="strict-origin"),
        element("link", rel="icon", href="data:,"),
        element("title", f"{title} \N{MIDDLE DOT} Wakeline"),
        (element("style", Html(style)) for style in (asset("page.css"), *styles)),
    )
    header = element(
        "header",
        element("div", "Wakeline", class_="brand"),
        element("div", element("h1", title), element("p", subtitle, id="subtitle"), class_="title"),
        element("div", figures, class_="facts", id="facts"),
    )
    embedded = json.dumps(plain(data), separators=(",", ":")).replace("<", "\\u003c")
    content = element(
        "body",
        header,
        element("main", *body),
        element("script", Html(embedded), type="application/json", id="data"),
        (element("script", Html(source)) for source in scripts),
    )
    return f"<!doctype html>\n{element('html', head, content, lang='en')}\n"


def write_page(path: PathLike, title: str, *body: Any, **parts: Any) -> None:
    """Write what `render_page` gives, whole or not at all."""
    text = render_page(title, *body, **parts)
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode("utf-8", "replace"))


def _policy(scripts: Sequence[str], hosts: Sequence[str]) -> str:
    digests = (base64.b64encode(hashlib.sha256(source.encode()).digest()).decode() for source in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    sources = " ".join(("data:", "blob:", *hosts))
    return (
        f"default-src 'none'; script-src {allowed}; worker-src blob:; style-src 'unsafe-inline'; "
        f"img-src {sources}; connect-src {sources}; base-uri 'none'; form-action 'none'"
    )


def plain(value: Any) -> Any:
    """What JSON can hold: lists for arrays, text for dates, and null for NaN and infinity."""
    if hasattr(value, "tolist"):
        return value.tolist() if value.dtype.kind in "iub" else plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    return None if isinstance(value, float) and not math.isfinite(value) else value
