"""Text that a spreadsheet would run as a formula is saved behind an apostrophe, and read back without."""

import polars as pl

_FORMULA = r"'*(?:\s*[-=+@]|[\t\r])"
_NUMBER = r"^[-+]?[0-9]+(\.[0-9]+)?$"


def guarded(text: pl.Expr) -> pl.Expr:
    return pl.when(text.str.contains(_NUMBER)).then(text).otherwise(text.str.replace(f"^({_FORMULA})", "'$1"))


def unguarded(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({_FORMULA})", "$1")
