"""A SQLite connection that waits for a lock in Python, where Ctrl-C is heard."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from .._files import file_uri
from .._forking import without_forks
from .._names import printable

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
