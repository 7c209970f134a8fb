"""Save and load models, without pickle."""

from ._archive import dump, load, read, save
from ._migrations import FORMAT_VERSION
from ._sface import renew_sface

__all__ = ["FORMAT_VERSION", "dump", "load", "read", "renew_sface", "save"]
