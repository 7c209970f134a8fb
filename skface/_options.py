"""Name an option in a message, as the reader would type it."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

_as_flags = False


def option(name: str, value: object = True) -> str:
    """Return ``eyes='auto'``, or on the command line ``--eyes auto``."""
    if not _as_flags:
        return f"{name}='{value}'" if isinstance(value, str) else f"{name}={value}"
    return f"--{name}" if value is True else f"--{name} {shlex.quote(str(value))}"


@contextmanager
def as_flags() -> Iterator[None]:
    """Within this context, all threads' messages are for the command line."""
    global _as_flags
    _as_flags = True
    try:
        yield
    finally:
        _as_flags = False
