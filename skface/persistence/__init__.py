"""Save and load models, without pickle."""

from ._archive import content_hash, dump, load, read, save
from ._foreign import Trusted
from ._migrations import FORMAT_VERSION
from ._sface import renew_sface

__all__ = [
    "FORMAT_VERSION",
    "Trusted",
    "content_hash",
    "dump",
    "load",
    "read",
    "renew_sface",
    "save",
]
