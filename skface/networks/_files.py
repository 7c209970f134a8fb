"""Find a network's file, downloading it once."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._files import absolute_path, data_folder
from .._options import option
from ._download import HUB, download


class Network(NamedTuple):
    """All that is known of a network, be it a published one or a file of your own.

    Parameters
    ----------
    url : str
        The ONNX file's address.
    sha256 : str
        Its checksum.
    scaling : (offset, divisor), default=(127.5, 127.5)
        It takes ``(x - offset) / divisor``, for ``x`` from 0 to 255.
    batch_size : int, default=1
        The number of faces that it is best given at once.
    population : str, optional
        The file in this package that has its population model, and the FAR of each
        score.
    ranges : str, optional
        The file in this package that has the range of each channel, with which it can
        be run in 8-bit integers.

    See Also
    --------
    find_network : Gives the record of a name or a file.

    Examples
    --------
    >>> NETWORKS["yunet"].url.rpartition("/")[2]
    'face_detection_yunet_2023mar.onnx'
    """

    url: str
    sha256: str
    scaling: tuple[float, float] = 127.5, 127.5
    batch_size: int = 1
    population: str | None = None
    ranges: str | None = None

    @property
    def statistics(self) -> Mapping[str, np.ndarray]:
        """The arrays in ``population``, or nothing."""
        return read_arrays(self.population) if self.population else {}


@cache
def read_arrays(name: str) -> Mapping[str, np.ndarray]:
    """Return the arrays in one of this package's files, at least in float32."""
    with resources.files(__package__).joinpath(name).open("rb") as file:
        return {
            k: a.astype(np.promote_types(a.dtype, "f4"))
            for k, a in np.load(file).items()
        }


NETWORKS = {
    "yunet": Network(
        f"{HUB}/opencv/face_detection_yunet/resolve/"
        "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310/face_detection_yunet_2023mar.onnx",
        "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    ),
    "sface": Network(
        f"{HUB}/opencv/face_recognition_sface/resolve/"
        "main/face_recognition_sface_2021dec_int8bq.onnx",
        "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
        scaling=(0.0, 1.0),
        batch_size=4,  # The last layer's weights are then read once for all.
        population="sface.npz",  # From benchmarks/fit_population.py.
        ranges="sface-ranges.npz",  # From benchmarks/fit_ranges.py.
    ),
}


def network_file(model: str | os.PathLike[str]) -> Path:
    """Return a network's file, downloading a named one on first use.

    Named networks are kept in ``$SKFACE_DATA/models``, or else in the user's cache
    folder. A copy put there by hand needs no network and no write access.

    Parameters
    ----------
    model : {"yunet", "sface"} or path
        A name, or an ONNX file of your own.

    Returns
    -------
    Path
        The file. A named network's has passed its checksum.
    """
    if model not in NETWORKS:
        if not Path(model).is_file():
            raise FileNotFoundError(
                f"model={str(model)!r} is neither a file nor {' or '.join(NETWORKS)}."
            )
        return absolute_path(model)
    url, sha256, *_ = NETWORKS[str(model)]
    path = data_folder() / "models" / url.rpartition("/")[2]
    if not path.is_file() or _digest(path) != sha256:
        _fetch(url, sha256, path)
    return path


def find_network(model: str | os.PathLike[str]) -> Network:
    """Return a network's record, without downloading it.

    Parameters
    ----------
    model : {"yunet", "sface"} or path
        A name, or an ONNX file of your own.

    Returns
    -------
    Network
        The record. An exact copy of a named network has that one's.
    """
    if model in NETWORKS:
        return NETWORKS[str(model)]
    path = network_file(model)
    scaling, weights = _inspect(*_version(path))
    digests = [_digest(path.parent / name) for name in (path.name, *weights)]
    digest = (
        hashlib.sha256("".join(digests).encode()).hexdigest() if weights else digests[0]
    )
    named = (network for network in NETWORKS.values() if network.sha256 == digest)
    return next(named, None) or Network(path.as_uri(), digest, scaling)


def checksum(model: str | os.PathLike[str]) -> str:
    """Return a network's SHA-256, without downloading it.

    Parameters
    ----------
    model : {"yunet", "sface"} or path
        A name, or an ONNX file of your own.

    Returns
    -------
    str
        64 hexadecimal digits. They cover any weights that it keeps in other files.
    """
    return find_network(model).sha256


def is_network(model: str | os.PathLike[str], sha256: str) -> bool:
    """Say whether a network has a checksum, or its ONNX file alone has."""
    return sha256 == checksum(model) or sha256 == _digest(network_file(model))


def _version(path: Path) -> tuple[Path, int, int]:
    stat = path.stat()
    return path, stat.st_mtime_ns, stat.st_size


def _digest(path: Path) -> str:
    return _digest_of_version(*_version(path))


@lru_cache(maxsize=16)
def _digest_of_version(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=16)
def _inspect(path: Path, *version: int) -> tuple[tuple[float, float], list[str]]:
    """Return how a network takes its input, and the other files with its weights."""
    with loading(path):
        from . import _graph

        graph = _graph.read(path, with_weights=False).graph
        scaling = (0.0, 1.0) if _graph.scales_input(graph) else (127.5, 127.5)
        return scaling, _graph.weight_files(graph)


@contextmanager
def loading(path: str | os.PathLike[str]) -> Iterator[None]:
    """Name the missing extra, or the file, in any error from loading a network."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            "The pretrained networks need skface's extra 'pretrained': run pip install "
            f"onnxruntime onnx huggingface-hub. {_offline()}"
        ) from error
    except Exception as error:  # Neither library's errors share a narrower base.
        raise ValueError(f"{path}: cannot load the network: {error}") from error


def _fetch(url: str, sha256: str, path: Path) -> None:
    problem = "fails its checksum" if path.exists() else "is not there yet"
    with loading(path):
        import huggingface_hub  # noqa: F401
    try:
        download(url, sha256, path)
    except Exception as error:  # The HTTP client's errors have no standard base.
        others = " and ".join(n.url for n in NETWORKS.values() if n.url != url)
        raise OSError(
            f"The network {path.name} {problem}, and could not be downloaded. Fetch "
            f"{url} on another machine and put it in {path.parent}. The recipe sface "
            f"also needs {others}. {_offline()} The cause: {error}"
        ) from error


def _offline() -> str:
    return f"A gallery made with {option('recipe', 'supervector')} needs no network."
