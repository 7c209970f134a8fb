"""Classes and functions from outside skface, which a file holds only by name."""

import copyreg
import pkgutil
import sys
from collections.abc import Iterable
from typing import Any

#: Classes or functions, or their dotted names.
Trusted = Iterable[Any]


class UntrustedError(ValueError):
    """A file needs something that the caller has not named."""


def public_name(thing: Any) -> str:
    """Return a dotted name, through the public package that offers it if one does."""
    module, name = thing.__module__, getattr(thing, "__qualname__", thing.__name__)
    package = module.partition("._")[0]
    is_offered = getattr(sys.modules.get(package), name, None) is thing
    if "<lambda>" in name:
        raise ValueError("Cannot save a lambda; give the function a name.")
    return f"{package if is_offered else module}.{name}"


def by_name(trusted: Trusted) -> dict[str, Any]:
    """Return the trusted things. Only the caller's own names are ever imported."""
    things = [trusted] if isinstance(trusted, str | type) else trusted
    things = [pkgutil.resolve_name(t) if isinstance(t, str) else t for t in things]
    return {public_name(thing): thing for thing in things}


def state_of(value: Any) -> dict[str, Any]:
    """Return the attributes of an object that consists of nothing else."""
    try:
        build, arguments, state, *items = value.__reduce_ex__(2)
    except (TypeError, ValueError):
        build = None
    is_plain = (
        build is vars(copyreg)["__newobj__"] and len(arguments) == 1 and not any(items)
    )
    if not is_plain or not isinstance(state or {}, dict):
        raise ValueError(
            f"Cannot save {public_name(type(value))}: it is more than attributes that "
            "hold numbers, text, arrays and estimators."
        )
    return state or {}


def build(cls: type, state: dict[str, Any]) -> Any:
    """Undo :func:`state_of`."""
    value: Any = object.__new__(cls)
    getattr(value, "__setstate__", vars(value).update)(state)
    return value
