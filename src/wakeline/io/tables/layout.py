"""Which column of a table plays which role, from the names alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wakeline.base.errors import WakelineError
from wakeline.io.options import ReadOptions
from wakeline.io.tables.dialects import UNKNOWN, Dialect, dialect_of
from wakeline.io.tables.names import AIRCRAFT_ADDRESSES, GEOMETRY_NAMES, MEANINGS, PAIR_NAMES, ROLES, key_of


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: Mapping[str, str]
    """Every column, by its key."""
    columns: Mapping[str, str]
    """The column of each role that has one; the role `pair` or `geometry` holds both coordinates."""
    units: Mapping[str, str]
    """The units that the user, a name or the dialect gives."""

    @property
    def geographic(self) -> bool:
        return "x" not in self.columns


def column_option(role: str) -> str:
    """How a user names the column for a role, on the command line and in Python."""
    return f'--column {role}=NAME (in Python, columns={{"{role}": "NAME"}})'


def listed(names: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in names[:30]) + (", ..." if len(names) > 30 else "")


def find_layout(header: Sequence[str], options: ReadOptions, located: bool = False) -> Layout:
    """Give each role its column, or say which is missing or ambiguous. For `located`, see `Table`."""
    names = {key_of(name): name for name in reversed(header)}
    dialect = dialect_of(names)
    given = {role: _named(name, header, names) for role, name in options.columns.items()}
    usual = {role: names[key] for role, key in dialect.columns.items() if key in names}
    free = [name for name in header if name not in given.values()]
    candidates = {role: candidates_for(role, free) for role in ROLES}
    chosen = {role: found[0] for role, found in candidates.items() if found}
    chosen |= {role: name for role, name in usual.items() if name in free}
    columns = {role: name for role, name in (chosen | given).items() if name}
    _settle_position(columns, given, names, header)
    for role in ("lon", "lat", "x", "y", "time"):
        if role in columns and role not in given:
            exact = located or (dialect.name is None and "track_id" in header)
            _refuse_rivals(role, candidates[role], exact)
    if "time" not in columns:
        raise WakelineError(
            f"no column holds times, and tracks need them. The columns are: {listed(header)}. "
            f"Name it with {column_option('time')}."
        )
    if (
        "track_id" not in columns | given
        and "course" not in given
        and columns.get("course") == names.get("track", 0)
    ):
        columns["track_id"] = columns.pop("course")
    if dialect.ais and "course" not in given and key_of(columns.get("course", "")) in ("heading", "hdg"):
        del columns["course"]  # In AIS that is where the bow points.
    units = _units(columns, dialect, options)
    aviation = dialect is UNKNOWN and names.keys() & {*AIRCRAFT_ADDRESSES, "squawk", "callsign"}
    if aviation and not located and key_of(columns.get("alt", "")) == "alt" and "alt" not in options.units:
        del units["alt"]  # Here it is feet as often as metres.
    return Layout(dialect, names, columns, units)


def role_count(header: Sequence[str], options: ReadOptions) -> int:
    """How many roles these names could fill: the row of a file that fills the most is its header."""
    keys = {key_of(name) for name in header}
    roles = {MEANINGS[key].role for key in keys if key in MEANINGS}
    roles |= {role for role, name in options.columns.items() if name and key_of(name) in keys}
    return len(roles | ({"lon", "lat"} if keys & {*PAIR_NAMES, *GEOMETRY_NAMES} else set()))


def _named(name: str | None, header: Sequence[str], names: Mapping[str, str]) -> str | None:
    if not name or name in header:
        return name
    if key_of(name) not in names:
        raise WakelineError(f"there is no column {name!r}. The columns are: {listed(header)}.")
    return names[key_of(name)]


def candidates_for(role: str, header: Sequence[str]) -> list[str]:
    meanings = {name: MEANINGS[key_of(name)] for name in header if key_of(name) in MEANINGS}
    found = [name for name, meaning in meanings.items() if meaning.role == role]
    return sorted(found, key=lambda name: (meanings[name].rank, name != role))


def _settle_position(
    columns: dict[str, str], given: Mapping[str, str | None], names: Mapping[str, str], header: Sequence[str]
) -> None:
    """Leave in `columns` just one way to the position."""
    pairs = [("x", "y")] if given.get("x") or given.get("y") else [("lon", "lat")]
    if not given.get("lon") and not given.get("lat") and "geometry" not in names:
        pairs.append(("x", "y"))
    pair = next((pair for pair in pairs if all(role in columns for role in pair)), ())
    half = next((b if a in columns else a for a, b in pairs if a in columns or b in columns), "lon")
    for role in {"lon", "lat", "x", "y"} - set(pair):
        columns.pop(role, None)
    if pair:
        return
    for role, keys in (("geometry", GEOMETRY_NAMES), ("pair", PAIR_NAMES)):
        if found := [names[key] for key in keys if key in names]:
            columns[role] = found[0]
            return
    meaning = {"lon": "longitude", "lat": "latitude"}.get(half, half)
    raise WakelineError(
        f"no column holds the {meaning} of the positions (lon and lat, or x and y). "
        f"The columns are: {listed(header)}. Name it with {column_option(half)}."
    )


def _refuse_rivals(role: str, candidates: Sequence[str], exact: bool) -> None:
    """Two names for one coordinate, or one name twice, leave no way to choose."""
    if len(candidates) < 2 or (exact and candidates[0] == role):
        return
    first, second = candidates[:2]
    if role != "time" or key_of(first) == key_of(second):
        raise WakelineError(
            f"both {first!r} and {second!r} could be {role}. Choose with {column_option(role)}."
        )


def _units(columns: Mapping[str, str], dialect: Dialect, options: ReadOptions) -> dict[str, str]:
    units = {}
    for role, name in columns.items():
        meaning = MEANINGS.get(key_of(name))
        named = meaning.unit if meaning and meaning.role == role else None
        usual = dialect.units.get(role) if dialect.columns.get(role, key_of(name)) == key_of(name) else None
        if key_of(name) == "alt":  # Metres by Wakeline's convention only, which a publisher's overrides.
            named = usual or named
        if unit := options.units.get(role) or named or usual:
            units[role] = key_of(unit)
    return units
