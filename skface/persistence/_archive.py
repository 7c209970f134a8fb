"""Write and read the file of a model.

A file is a NumPy ``.npz`` archive. Its entry ``manifest`` is UTF-8 JSON with the
format's version and the model as a tree, whose leaves name the other entries.
"""

import hashlib
import json
import os
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FunctionType
from typing import IO, Any, NamedTuple

import numpy as np

from .. import __version__
from .._files import absolute_path, atomic_write
from .._sqlite import kind_of
from .._validation import object_array
from ..networks import NETWORKS, checksum
from ._foreign import Trusted, UntrustedError, build, by_name, public_name, state_of
from ._migrations import FORMAT_VERSION, migrate
from ._schema import SCHEMA, fields
from ._sface import renew_sface

#: Files that would unpack to more than this are refused.
MAX_BYTES = 64 * 2**30

_NAMES = {entry.cls: name for name, entry in SCHEMA.items()}


def save(model: object, path: str | os.PathLike[str]) -> None:
    """Write a model to a file, which appears whole or not at all.

    Only its owner can read it, since templates are biometric data. Settings made by
    ``set_output`` are not kept.

    Parameters
    ----------
    model : estimator
        Fitted or not. A part from another library, or of your own, is saved as its
        class's name and its attributes, and :func:`load` must be told to trust it.
    path : path
        The file.

    See Also
    --------
    load : Reads it.
    """
    with atomic_write(Path(path)) as file:
        dump(model, file)


def load(path: str | os.PathLike[str], trusted: Trusted = ()) -> Any:
    """Read what :func:`save` wrote, in any version. No code from the file is run.

    Parameters
    ----------
    path : path
        The file. If any of it is damaged, that is an error.
    trusted : list of class or str, default=()
        The classes and functions from outside skface that the file may use, or their
        names, such as "sklearn.decomposition.PCA". Any other is an error.

    Returns
    -------
    estimator
        The model.
    """
    if kind := kind_of(Path(path)):
        opener = "Gallery" if kind == "gallery" else "PhotoIndex"
        raise ValueError(f"{path} is a {kind}, which {opener}(path) opens.")
    with Path(path).open("rb") as file:
        return read(file, str(path), trusted, renew_sface)


def dump(model: object, file: IO[bytes]) -> list[Any]:
    """Do as :func:`save`, to an open file.

    Parameters
    ----------
    model : estimator
        What to write.
    file : binary file
        Where to.

    Returns
    -------
    list
        The outside classes and functions that :func:`read` must trust.
    """
    arrays: dict[str, Any] = {}
    foreign: list[Any] = []
    manifest: dict[str, Any] = {
        "format": "skface",
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "model": _encode(model, arrays, foreign),
    }
    manifest["foreign"] = sorted(set(map(public_name, foreign)))
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    np.savez(file, **arrays)
    return foreign


def read(
    file: IO[bytes],
    name: str,
    trusted: Trusted = (),
    renew: Callable[[Any], object] = id,
) -> Any:
    """Do as :func:`load`, from an open file.

    Parameters
    ----------
    file : binary file
        What :func:`dump` wrote.
    name : str
        What errors call it.
    trusted : list of class or str, default=()
        The classes and functions from outside skface that the file may use, or their
        names, such as "sklearn.decomposition.PCA". Any other is an error.
    renew : callable, optional
        Is given each estimator that is read, as :func:`load` does :func:`renew_sface`.

    Returns
    -------
    estimator
        The model.
    """
    known = by_name(trusted)
    try:
        _check_archive(zipfile.ZipFile(file))
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            manifest = json.loads(arrays["manifest"].tobytes())
            if manifest["format"] != "skface":
                raise ValueError("its manifest is another program's")
            if (version := manifest["version"]) <= FORMAT_VERSION:
                if needed := sorted(set(manifest.get("foreign", ())) - set(known)):
                    raise UntrustedError(
                        f"{name} uses code from outside skface. If you trust it, open "
                        f"the file with trusted={needed}."
                    )
                return _decode(
                    manifest["model"], _Source(arrays, version, known, renew)
                )
    except (MemoryError, UntrustedError):
        raise
    except Exception as error:  # Damage can make zipfile raise almost anything.
        raise ValueError(
            f"{name} is not a skface model, or is truncated or damaged ({error})."
        ) from None
    raise ValueError(
        f"{name} has format version {version}, from a newer skface. This one reads "
        f"up to version {FORMAT_VERSION}; upgrade it."
    )


def content_hash(model: object) -> str:
    """Hash all that a file would hold of a model.

    Parameters
    ----------
    model : estimator
        Or a tuple of them.

    Returns
    -------
    str
        The hash, which is the same before and after the model is saved.
    """
    arrays: dict[str, np.ndarray] = {}
    digest = hashlib.sha256(json.dumps(_encode(model, arrays, [])).encode())
    for array in arrays.values():
        digest.update(array.tobytes())
    return digest.hexdigest()


def _check_archive(archive: zipfile.ZipFile) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
        raise ValueError(f"it holds more than {MAX_BYTES >> 30} GiB")
    # NumPy stops where an array's header says, which may be before the checksum.
    if damaged := archive.testzip():
        raise ValueError(f"{damaged} fails its checksum")


def _encode(value: Any, arrays: dict[str, np.ndarray], foreign: list[Any]) -> Any:
    """Return JSON for a value, moving its arrays and outside classes to the others."""

    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays, foreign) for item in items]

    def declared(names: str) -> dict[str, Any]:
        return {
            key: _encode(getattr(value, attribute), arrays, foreign)
            for key, attribute in fields(names).items()
            if hasattr(value, attribute)
        }

    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case list():
            return each(value)
        case tuple():
            return {"tuple": each(value)}
        case dict():
            return {"dict": [each(pair) for pair in value.items()]}
        case np.ndarray() if value.dtype == object and value.ndim == 1:
            return {"objects": each(value)}
        case np.ndarray() if value.dtype != object:
            name = f"array_{len(arrays)}"
            arrays[name] = value
            return {"array": name}
        case np.random.RandomState():
            return {"random_state": each(value.get_state())}
        case os.PathLike():
            return os.fspath(value)
        case np.dtype():
            return {"dtype": value.str}
        case type() | FunctionType() | np.ufunc():
            foreign.append(value)
            return {"foreign": public_name(value)}
    if (kind := _NAMES.get(type(value))) is None:
        attributes = _encode(state_of(value), arrays, foreign)
        return _encode(type(value), arrays, foreign) | {"state": attributes}
    _, params, state = SCHEMA[kind]
    given = declared(params)
    if "sha256" in given:  # A network is saved as its name or path, and its checksum.
        given["sha256"] = given["sha256"] or checksum(given["model"])
        if given["model"] not in NETWORKS:
            given["model"] = str(absolute_path(given["model"]))
    return {"class": kind, "params": given, "state": declared(state)}


class _Source(NamedTuple):
    """What a file's entries are built from."""

    arrays: Mapping[str, np.ndarray]
    version: int
    trusted: dict[str, Any]
    renew: Callable[[Any], object]


def _decode(node: Any, source: _Source) -> Any:
    def each(items: Any) -> list[Any]:
        return [_decode(item, source) for item in items]

    def declared(names: str, items: dict[str, Any]) -> dict[str, Any]:
        attributes = map(fields(names).__getitem__, items)
        return dict(zip(attributes, each(items.values()), strict=True))

    match node:
        case list():
            return each(node)
        case {"tuple": items}:
            return tuple(each(items))
        case {"dict": pairs}:
            return dict(each(pairs))
        case {"objects": items}:
            return object_array(each(items))
        case {"array": name}:
            return source.arrays[name]
        case {"random_state": state}:
            rng = np.random.RandomState()
            rng.set_state(tuple(each(state)))
            return rng
        case {"dtype": text}:
            return np.dtype(text)
        case {"foreign": name, "state": state}:
            return build(source.trusted[name], _decode(state, source))
        case {"foreign": name}:
            return source.trusted[name]
        case {"class": kind, "params": dict(), "state": dict()}:
            cls, params, state = SCHEMA[kind]
            migrate(node, source.version)
            if missing := fields(params).keys() - node["params"].keys():
                raise ValueError(f"its {kind} lacks {', '.join(missing)}")
            value = cls(**declared(params, node["params"]))
            vars(value).update(declared(state, node["state"]))
            source.renew(value)
            return value
        case dict():
            raise ValueError(f"it holds an unknown entry with the keys {list(node)}")
    return node
