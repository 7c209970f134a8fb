"""Write a file whole or not at all."""

import glob
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

_SUFFIX = ".partial"


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that only its owner can read, which then replaces ``path``."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist.")
    descriptor, partial = tempfile.mkstemp(_SUFFIX, f".{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def remove_partial_writes(path: Path) -> None:
    """Delete what killed writers of ``path`` left. No other may be at work."""
    path = path.resolve()
    for partial in path.parent.glob(f".{glob.escape(path.name)}.{'?' * 8}{_SUFFIX}"):
        partial.unlink()
