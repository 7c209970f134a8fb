"""Save and load models, without pickle."""

from ._archive import dump, load, read, save
from ._migrations import FORMAT_VERSION

__all__ = ["FORMAT_VERSION", "dump", "load", "read", "save"]
