"""Keep rewritten networks in the user's cache, so that a command starts quickly."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from importlib import resources

from .._files import atomic_write, cache_folder

_N_DIGEST_BYTES = 32


def cached(key: object, make: Callable[[], bytes]) -> bytes:
    """Return what ``make`` gives, from a file if that is whole and up to date."""
    name = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    path = cache_folder() / "rewritten" / name
    with suppress(OSError), path.open("rb") as file:
        digest, content = file.read(_N_DIGEST_BYTES), file.read()
        if digest == _digest(content):
            return content
    content = make()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft:
            draft.write(_digest(content) + content)
    return content


def _digest(content: bytes) -> bytes:
    """Hash a network with the code and the ranges that made it."""
    digest = hashlib.sha256(content)
    for file in sorted(resources.files(__package__).iterdir(), key=str):
        if file.is_file():
            digest.update(file.read_bytes())
    return digest.digest()
