"""What galleries and indexes share of SQLite.

A connection waits for a lock in Python, where Ctrl-C is heard.
"""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ._files import FORMAT_VERSION, file_uri
from ._forking import without_forks
from ._names import printable

#: The number by which each kind of file tells what it is.
APPLICATION_IDS = {
    "gallery": int.from_bytes(b"skfc"),
    "photo index": int.from_bytes(b"skfi"),
}

# SQLite waits for one try; the user is told after the second figure.
_TRY_SECONDS, _QUIET_SECONDS, _WAIT_SECONDS = 0.2, 2, 600

_logger = logging.getLogger("skface")


class _Connection(sqlite3.Connection):
    path: Path

    def execute(self, *statement: Any) -> sqlite3.Cursor:
        start, is_told = time.monotonic(), False
        while True:
            try:
                return super().execute(*statement)
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - start
                is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                if not is_busy or waited > _WAIT_SECONDS:
                    raise
            if waited > _QUIET_SECONDS and not is_told:
                message = f"Waiting for {self.path}, which another program has locked."
                _logger.warning(printable(message))
                is_told = True


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a connection to a file that exists, with no transaction begun."""
    uri = f"{file_uri(path.resolve())}?mode=rw"
    with (
        without_forks(),
        closing(_Connection(uri, _TRY_SECONDS, isolation_level=None, uri=True)) as db,
    ):
        db.path = path
        yield db


def kind_of(path: Path) -> str | None:
    """Return "gallery" or "photo index", or None for any other file."""
    if not path.is_file():
        return None
    try:
        with connect(path) as db:
            return _kind(db)
    except sqlite3.DatabaseError:
        return None


def _kind(db: sqlite3.Connection) -> str | None:
    (number,) = db.execute("PRAGMA application_id").fetchone()
    return next((kind for kind, n in APPLICATION_IDS.items() if n == number), None)


def check_format(db: sqlite3.Connection, path: Path, kind: str) -> bool:
    """Say whether a file is a database. Another kind, or a newer one, is an error."""
    try:
        found = _kind(db)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            return False
        raise
    if found != kind:
        what = f"a {found}" if found else "another program's database"
        raise ValueError(f"{path} is no {kind}: it is {what}.")
    if (number := version(db)) > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {number}, from a newer skface. This one reads "
            f"up to version {FORMAT_VERSION}; upgrade it."
        )
    return True


def version(db: sqlite3.Connection) -> int:
    """Return a database's format version."""
    return db.execute("PRAGMA user_version").fetchone()[0]


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into Python's own, with the file's name."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(f"{path}: {error}.") from error
    except sqlite3.DatabaseError as error:
        raise ValueError(f"{path} is truncated or damaged ({error}).") from error
