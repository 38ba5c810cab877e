"""A flight deck with labelled operations whose paths cross, among bystanders, as a tracker would see it.

The operations are those of Guo, Qin, Du, Luo and Wang. Objects do not avoid one another.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks
from wakeline.tracks.tables import from_table

ROUND_SECONDS = 60.0
PEOPLE = ("director", "operator", "launch_officer")
#: The length and width of each type, in metres.
SIZES = {
    **dict.fromkeys(PEOPLE, (0.6, 0.6)),
    "aircraft": (17.0, 12.0),
    "helicopter": (14.0, 11.0),
    "tractor": (4.0, 2.0),
    "towbar": (4.0, 0.5),
    "cart": (3.2, 1.6),
    "loader": (3.5, 1.6),
    "forklift": (3.2, 1.4),
    "cargo": (1.4, 0.7),
    "ladder": (2.0, 0.8),
    "barrier": (2.5, 0.6),
}
_TOW = (("aircraft", 0, 0), ("towbar", 8.5, 0), ("tractor", 12.5, 0))
#: Operations that move in formation: the range of speeds, then each member's type, lead and side in metres.
_FORMATIONS = {
    "person_moving": ((0.9, 1.8), (("operator", 0, 0),)),
    "tractor_moving": ((1.2, 3.5), (("tractor", 0, 0),)),
    "cart_moving": ((1.0, 3.0), (("cart", 0, 0),)),
    "loader_moving": ((1.0, 2.5), (("loader", 0, 0),)),
    "forklift_moving": ((1.0, 3.0), (("forklift", 0, 0),)),
    "ladder_moving": ((0.8, 1.4), (("ladder", 0, 0), ("operator", -1.3, 0.4))),
    "barrier_moving": ((0.8, 1.4), (("barrier", 0, 0), ("operator", -1.5, 0), ("operator", 1.5, 0))),
    "cargo_moving": ((1.0, 2.5), (("cart", 0, 0), ("cargo", -0.3, 0))),
    "loader_carrying": ((0.9, 2.0), (("loader", 0, 0), ("cargo", 0.3, 0))),
    "towing": ((1.0, 2.0), _TOW),
    "guided_towing": ((0.9, 1.6), (*_TOW, ("director", 19, 2))),
    "guided_taxiing": ((1.0, 1.8), (("aircraft", 0, 0), ("director", 15, 3))),
}
#: The type that takes off, and the range of its acceleration.
_TAKEOFFS = {"aircraft_takeoff": ("aircraft", (5.0, 9.0)), "helicopter_takeoff": ("helicopter", (1.2, 2.5))}
#: Where the cargo is before and after; None is the deck.
_HANDLINGS = {
    "cargo_loading": (None, "cart"),
    "cargo_unloading": ("cart", None),
    "cargo_transfer": ("cart", "loader"),
}
#: The paper's 16 operations, and unloading, which it describes but does not count.
OPERATIONS = (*_FORMATIONS, *_TAKEOFFS, *_HANDLINGS)


@dataclass(frozen=True)
class Deck:
    """A simulated recording and its truth."""

    tracks: Tracks
    """In metres, with the columns `type`, `w` and `h`."""
    events: pl.DataFrame
    """label, start, end, track_ids."""
    groups: np.ndarray
    """One integer a track: its operation, or a number of its own for each bystander."""
    objects: np.ndarray
    """One integer a track, equal for the pieces of a broken one."""


@dataclass(frozen=True)
class _Actor:
    """One object in one round. Places are complex numbers, and NaN while it is out of view."""

    type: str
    places: np.ndarray
    facing: np.ndarray | complex


_Act = tuple[list[_Actor], float, float]


def simulate_deck(
    operations: int | Sequence[str] = 3,
    *,
    rounds: int = 1,
    bystanders: int = 5,
    noise: float = 0.1,
    broken: float = 0.15,
    rate: float = 10.0,
    seed: int = 0,
) -> Deck:
    """`rounds` minutes, each with so many concurrent `operations` drawn at random, or with those named.

    `noise` is the deviation of positions in metres, half of it slow drift. `broken` is the share of objects
    whose track is lost for up to 1.5 s and comes back under a new id. `rate` is in positions a second.
    """
    if not isinstance(operations, int) and (unknown := set(operations) - set(OPERATIONS)):
        raise WakelineError(f"There is no operation {min(unknown)!r}. Choose from: {', '.join(OPERATIONS)}.")
    if rounds < 1 or not rate >= 0.5 or not (operations or bystanders):
        raise WakelineError("A deck needs a round, an operation or bystander, and a rate of 0.5 or more.")
    # The sensor draws from its own stream, so that one seed is one scene at every noise level.
    random, sensor = np.random.default_rng(seed).spawn(2)
    time = np.arange(0, ROUND_SECONDS, 1 / rate)
    pieces: list[pl.DataFrame] = []
    events, groups, objects = [], [], []
    for start in np.arange(rounds) * ROUND_SECONDS:
        labels = random.choice(OPERATIONS, operations) if isinstance(operations, int) else operations
        for label in [*map(str, labels), *[""] * bystanders]:
            actors, first, last = _perform(label, time, random)
            group, ids = len(pieces), []
            for actor in actors:
                seen = _observe(actor, start + time, noise, broken, sensor)
                objects += [len(pieces)] * len(seen)
                for piece in seen:
                    ids.append(str(len(pieces)))
                    pieces.append(piece.with_columns(track_id=pl.lit(ids[-1])))
            groups += [group] * len(ids)
            if label:
                events.append((label, start + first, start + last, ids))
    schema = {
        "label": pl.String(),
        "start": pl.Float64(),
        "end": pl.Float64(),
        "track_ids": pl.List(pl.String),
    }
    return Deck(
        from_table(pl.concat(pieces)),
        pl.DataFrame(events, schema, orient="row"),
        *(np.unique(numbers, return_inverse=True)[1] for numbers in (groups, objects)),
    )


def _perform(label: str, time: np.ndarray, random: np.random.Generator) -> _Act:
    centre = complex(random.uniform(-25, 25), random.uniform(-12, 12))
    facing = np.exp(2j * np.pi * random.random())
    if label in _FORMATIONS:
        return _formation(label, time, centre, facing, random)
    if label in _TAKEOFFS:
        return _takeoff(label, time, centre, facing, random)
    if label in _HANDLINGS:
        return _handling(label, time, centre, facing, random)
    return [_bystander(time, 1.6 * centre, facing, random)], 0.0, 0.0


def _formation(
    label: str, time: np.ndarray, centre: complex, facing: complex, random: np.random.Generator
) -> _Act:
    """Members follow one arc. They start from rest or come into view one by one, and stop or leave so."""
    speeds, members = _FORMATIONS[label]
    first, last = random.uniform(4, 16), random.uniform(42, 56)
    enters, leaves = random.random(2) < 0.5
    pace = random.uniform(*speeds) * (1 + 0.12 * _sway(time, random))
    pace *= np.clip((time - first) / 2, 0, 1) if not enters else 1
    pace *= np.clip((last - time) / 2, 0, 1) if not leaves else 1
    travelled = np.cumsum(pace) * time[1]
    travelled -= np.interp((first + last) / 2, time, travelled)
    bend = random.choice([-1, 1]) / random.uniform(60, 400)
    stretch = random.uniform(0.9, 1.15)
    leads = [lead * stretch for _, lead, _ in members]
    entry = np.interp(first, time, travelled) + max(leads) if enters else -np.inf
    exit_ = np.interp(last, time, travelled) + min(leads) if leaves else np.inf
    exit_ = max(exit_, entry + np.ptp(leads) + 10)  # All are in view together for at least 10 m.
    actors, seen = [], np.zeros(len(time), bool)
    for (kind, _, side), lead in zip(members, leads, strict=True):
        slack = (0.04 * abs(lead) + 0.1) * (kind in PEOPLE) * pace / pace.max()
        along = travelled + lead + slack * _sway(time, random)
        turn = np.exp(1j * bend * along)
        aside = side * random.choice([-1, 1]) + slack * _sway(time, random)
        places = centre + facing * ((turn - 1) / (1j * bend) + 1j * aside * turn)
        visible = (along >= entry) & (along <= exit_)
        actors.append(_Actor(kind, np.where(visible, places, np.nan), facing * turn))
        seen |= visible
    active = time[seen & (pace > 0)]
    return actors, active[0], active[-1]


def _takeoff(
    label: str, time: np.ndarray, centre: complex, facing: complex, random: np.random.Generator
) -> _Act:
    kind, accelerations = _TAKEOFFS[label]
    first = random.uniform(15, 35)
    along = 0.5 * random.uniform(*accelerations) * np.maximum(time - first, 0) ** 2
    places = np.where(along < 130, centre + facing * (along - 40), np.nan)
    return [_Actor(kind, places, facing)], first, time[along < 130][-1]


def _handling(
    label: str, time: np.ndarray, centre: complex, facing: complex, random: np.random.Generator
) -> _Act:
    """An operator carries cargo between two places. The event includes 2 s of lashing at each vehicle."""
    source, target = _HANDLINGS[label]
    length = random.uniform(2.5, 4.5)
    first = random.uniform(15, 35)
    last = first + length / random.uniform(0.6, 1.0)
    carried = centre + facing * np.interp(time, [first, last], [0, length])
    actors = [_Actor("cargo", carried, 1j * facing), _Actor("operator", carried + 1.1j * facing, facing)]
    for kind, place in ((source, carried[0]), (target, carried[-1])):
        if kind:
            parked = place + complex(*random.uniform(-0.25, 0.25, 2))
            actors.append(_Actor(kind, np.full(len(time), parked), 1j * facing))
    return actors, first - 2 * bool(source), last + 2 * bool(target)


def _bystander(time: np.ndarray, place: complex, facing: complex, random: np.random.Generator) -> _Actor:
    """Someone who shuffles about, something parked, or an aircraft that taxis unguided or lands."""
    draw = random.random()
    if draw < 0.45:
        return _Actor(str(random.choice(PEOPLE)), place + 0.3 * _sway(time, random) * facing, facing)
    if draw < 0.9:
        kind = random.choice([kind for kind in SIZES if kind not in PEOPLE])
        return _Actor(str(kind), np.full(len(time), place), facing)
    since = time - random.uniform(20, 40)
    along = random.uniform(2, 5) * since if draw < 0.95 else -4.0 * np.minimum(since, 0) ** 2
    return _Actor("aircraft", np.where(np.abs(along) < 90, place + facing * along, np.nan), facing)


def _sway(time: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A smooth wobble of deviation about 1, with periods of 8 to 30 s."""
    periods, phases = random.uniform(8, 30, (2, 1)), random.random((2, 1))
    return np.sin(2 * np.pi * (time / periods + phases)).sum(axis=0)


def _observe(
    actor: _Actor, time: np.ndarray, noise: float, broken: float, random: np.random.Generator
) -> list[pl.DataFrame]:
    """The one or two tracks that a tracker makes of an object."""
    jitter = random.normal(size=(4, len(time)))
    drift = np.array([_sway(time, random), _sway(time, random)])
    error = noise * np.sqrt(0.5) * (jitter[:2] + drift)
    length, width = np.multiply(SIZES[actor.type], random.uniform(0.9, 1.1))
    across, up = np.abs(np.real(actor.facing)), np.abs(np.imag(actor.facing))
    points = pl.DataFrame(
        {
            "time": time,
            "x": actor.places.real + error[0],
            "y": actor.places.imag + error[1],
            "type": actor.type,
            "w": np.hypot(length * across, width * up) * np.exp(0.3 * noise * jitter[2]),
            "h": np.hypot(length * up, width * across) * np.exp(0.3 * noise * jitter[3]),
        }
    ).filter(~np.isnan(actor.places))
    breaks, lost, gap = random.random() < broken, random.uniform(0.2, 0.8), random.uniform(0.3, 1.5)
    cut = points["time"][int(lost * len(points))]
    parts = [points.filter(pl.col("time") < cut), points.filter(pl.col("time") > cut + gap)]
    return [part for part in parts if len(part)] if breaks else [points]
