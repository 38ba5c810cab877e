"""What a server keeps across restarts: alerts and feedback in SQLite, and the model as it has learned on."""

import hashlib
import json
import sqlite3
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike
from wakeline.server.targets import Record

SCHEMA_VERSION = 1
SCHEMA = f"""
BEGIN;
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    track_id TEXT NOT NULL,
    name TEXT,
    time REAL NOT NULL,
    status TEXT NOT NULL DEFAULT 'new',
    verdict TEXT NOT NULL,
    UNIQUE (track_id, time)
);
CREATE INDEX alerts_by_status ON alerts (status, id);
CREATE TABLE trails (alert INTEGER PRIMARY KEY REFERENCES alerts, points TEXT NOT NULL);
CREATE TABLE feedback (alert INTEGER NOT NULL REFERENCES alerts, status TEXT NOT NULL, time REAL NOT NULL);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""

Status = Literal["new", "acknowledged", "ordinary"]


def learned_path(folder: PathLike, model: PathLike) -> Path:
    """Where the learning on top of a model is kept. A model that was learned anew starts afresh."""
    with Path(model).open("rb") as content:
        return Path(folder, f"learned-{hashlib.file_digest(content, 'sha256').hexdigest()[:16]}.wakeline")


class AlertStore:
    """The alerts of one server. Each change is committed before its call returns. Threads may share it."""

    def __init__(self, folder: PathLike) -> None:
        self._lock = threading.Lock()
        path = Path(folder, "alerts.sqlite")
        try:
            Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
            self._claim = _claim(Path(folder))
            self._database = _open(path)
        except (OSError, sqlite3.Error) as error:
            raise WakelineError(
                f"Cannot keep alerts in {path}: {error}. Give another folder with --state."
            ) from error

    def add(self, verdict: Record, seconds: float, trail: Mapping[str, Any]) -> tuple[Record, bool]:
        """Keep an alert; return it, and whether it is new. One track at one time makes one alert."""
        key = (verdict["track_id"], seconds)
        with self._lock, self._database as database:
            known = database.execute("SELECT * FROM alerts WHERE track_id = ? AND time = ?", key).fetchone()
            if known:
                return _record(known), False
            number = database.execute(
                "INSERT INTO alerts (track_id, time, name, verdict) VALUES (?, ?, ?, ?)",
                (*key, verdict["name"], json.dumps(verdict)),
            ).lastrowid
            database.execute("INSERT INTO trails VALUES (?, ?)", (number, json.dumps(trail)))
        return {"id": number, "status": "new", **verdict}, True

    def revise(self, number: int, changes: Record, trail: Mapping[str, Any]) -> None:
        """Record what has become known since an alert was raised."""
        with self._lock, self._database as database:
            database.execute(
                "UPDATE alerts SET name = coalesce(?, name), verdict = json_patch(verdict, ?) WHERE id = ?",
                (changes.get("name"), json.dumps(changes), number),
            )
            database.execute("UPDATE trails SET points = ? WHERE alert = ?", (json.dumps(trail), number))

    def set_status(self, number: int, status: Status) -> None:
        with self._lock, self._database as database:
            database.execute("UPDATE alerts SET status = ? WHERE id = ?", (status, number))
            database.execute("INSERT INTO feedback VALUES (?, ?, ?)", (number, status, time.time()))

    def get(self, number: int) -> Record | None:
        """An alert with its trail."""
        rows = self._query("SELECT * FROM alerts JOIN trails ON alert = id WHERE id = ?", number)
        return {**_record(rows[0]), "trail": json.loads(rows[0]["points"])} if rows else None

    def latest(
        self, limit: int, *, status: Status | None = None, search: str = "", before: int | None = None
    ) -> list[Record]:
        """The newest alerts with this status, this text in their name or id, and an id below `before`."""
        rows = self._query(
            "SELECT * FROM alerts WHERE id < ?1 AND status = coalesce(?2, status)"
            " AND instr(lower(track_id || ' ' || coalesce(name, '')), lower(?3)) ORDER BY id DESC LIMIT ?4",
            *(2**62 if before is None else before, status, search, limit),
        )
        return [_record(row) for row in rows]

    def count_new(self) -> int:
        return self._query("SELECT count(*) FROM alerts WHERE status = 'new'")[0][0]

    def close(self) -> None:
        with self._lock:
            self._database.close()
            self._claim.close()

    def _query(self, text: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
            return self._database.execute(text, values).fetchall()


def _record(row: sqlite3.Row) -> Record:
    return {"id": row["id"], "status": row["status"], **json.loads(row["verdict"])}


def _claim(folder: Path) -> sqlite3.Connection:
    """A lock that the system lifts when the process dies: two servers would undo each other's learning."""
    claim = sqlite3.connect(folder / "lock", timeout=0, check_same_thread=False)
    try:
        claim.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        raise WakelineError(
            f"Another server is using {folder}. Stop it, or give this one its own folder with --state."
        ) from error
    return claim


def _open(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=0.5, check_same_thread=False)
    database.row_factory = sqlite3.Row
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if version > SCHEMA_VERSION:
        raise WakelineError(
            f"{path} has schema version {version}, newer than the {SCHEMA_VERSION} that this Wakeline reads. "
            "Upgrade Wakeline, or give another folder with --state."
        )
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
    if version == 0:
        database.executescript(SCHEMA)
    return database
