"""Open a gallery's file for one transaction.

Each transaction has its own connection, so threads, processes and a replaced file need
no care. A file of an older format, or one that :func:`skface.save` wrote, is read as a
database in memory, and converted at its first change.
"""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from .._files import atomic_write, remove_partial_writes
from .._forking import without_forks
from .._names import printable
from .._sqlite import check_format, connect, naming, version
from ..persistence import FORMAT_VERSION, load
from ._migrations import import_model, upgrade
from ._store import Store


def exists(path: Path) -> bool:
    """Say whether there is a gallery. An empty file only keeps the place for one."""
    return path.is_file() and path.stat().st_size > 0


def require(path: Path) -> None:
    """Raise unless there is a gallery."""
    if not exists(path):
        raise FileNotFoundError(f"{path}: no such gallery file; enroll makes one.")


def revision(path: Path) -> str:
    """Return what every change to a gallery changes, without loading it."""
    require(path)
    with naming(path), _connect(path) as db:
        return _stamp(path) if db is None else Store(db, str(path), []).revision


@contextmanager
def reading(path: Path, trusted: list) -> Iterator[Store]:
    """Yield the gallery as it is now."""
    require(path)
    with naming(path), _connect(path) as db:
        if db is not None:
            db.execute("BEGIN")
        if db is not None and version(db) == FORMAT_VERSION:
            yield Store(db, str(path), trusted)
        else:
            with _in_memory(path, trusted, db) as store:
                yield store


@contextmanager
def writing(path: Path, trusted: list, erases: bool = False) -> Iterator[Store]:
    """Yield the gallery, or an empty store, and keep all that is done to it or none."""
    if path.is_dir() or not path.resolve().parent.is_dir():
        raise ValueError(f"{path}: a gallery is one file, in a folder that exists.")
    with naming(path):
        with _connect(path) as db:
            if db is not None:
                db.execute("PRAGMA secure_delete = ON")
                # Readers wait only for the commit, if no page is written before it.
                db.execute("PRAGMA cache_spill = OFF")
                db.execute("BEGIN IMMEDIATE")
                yield (store := upgrade(Store(db, str(path), trusted), version(db)))
                if erases := erases or bool(store.get("needs_vacuum")):
                    store.set(needs_vacuum=1)
                db.execute("COMMIT")
                if erases:
                    _vacuum(store)
                return
        with _replacing(path, trusted, erases) as store:
            yield store


def _vacuum(store: Store) -> None:
    """Rewrite the file, since moving rows between pages leaves copies of them behind.

    The change is made by now, so a failure is no error, and the next one tries again.
    """
    try:
        store.db.execute("PRAGMA temp_store = MEMORY")
        store.db.execute("VACUUM")
        # Another tool may have switched the file to a write-ahead log.
        if store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise sqlite3.OperationalError("another program is reading it")
        store.set(needs_vacuum=0)
    except sqlite3.OperationalError as error:
        message = (
            f"{store.name} is changed, but could not be rewritten ({error}). Traces of "
            "what was erased may stay in it until its next change."
        )
        logging.getLogger("skface").warning(printable(message))


@contextmanager
def _replacing(path: Path, trusted: list, erases: bool) -> Iterator[Store]:
    """Make the database, or convert a saved model, unless another writer just has."""
    from filelock import FileLock  # Slow to import, and seldom needed.

    path = path.resolve()
    lock = path.with_name(f".{path.name}.lock")
    with without_forks(), FileLock(lock), _connect(path) as db:
        if db is None:
            remove_partial_writes(path)
            with _in_memory(path, trusted) as store:
                yield store
                store.db.execute("VACUUM")
                with atomic_write(path, keeps_permissions=exists(path)) as file:
                    file.write(store.db.serialize())
    # From now on, SQLite does the locking.
    with suppress(OSError):
        lock.unlink()
    if db is not None:
        with writing(path, trusted, erases) as store:
            yield store


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection | None]:
    """Yield a connection, or None if the file is missing or is no database.

    SQLite alone opens the file: closing any other handle would drop the locks that
    this process's other threads hold.
    """
    if not exists(path):
        yield None
        return
    with connect(path) as db:
        if check_format(db, path, "gallery"):
            yield db
            return
    yield None  # Only once it is closed, since Windows cannot replace an open file.


@contextmanager
def _in_memory(
    path: Path, trusted: list, older: sqlite3.Connection | None = None
) -> Iterator[Store]:
    """Yield an older database or a saved model in today's format, or an empty store."""
    with (
        without_forks(),
        closing(sqlite3.connect(":memory:", isolation_level=None)) as db,
    ):
        store = Store(db, str(path), trusted)
        if older:
            older.backup(db)
            upgrade(store, version(db))
        elif exists(path):
            stamp = _stamp(path)
            import_model(store, load(path, trusted))
            store.set(revision=stamp, model_revision=stamp, origin=stamp)
        yield store


def _stamp(path: Path) -> str:
    stat = path.stat()
    return f"{stat.st_ino} {stat.st_mtime_ns} {stat.st_size}"
