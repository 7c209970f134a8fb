"""Find a network's file, downloading it once."""

import hashlib
import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from .._files import data_folder


class Network(NamedTuple):
    """Where a network is published.

    Parameters
    ----------
    url : str
        The ONNX file's address.
    sha256 : str
        Its checksum.

    See Also
    --------
    network_file : Downloads it.

    Examples
    --------
    >>> NETWORKS["yunet"].url.rpartition("/")[2]
    'face_detection_yunet_2023mar.onnx'
    """

    url: str
    sha256: str


NETWORKS = {
    "yunet": Network(
        "https://huggingface.co/opencv/face_detection_yunet/resolve/"
        "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310/face_detection_yunet_2023mar.onnx",
        "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    ),
    "sface": Network(
        "https://huggingface.co/opencv/face_recognition_sface/resolve/"
        "main/face_recognition_sface_2021dec_int8bq.onnx",
        "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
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
        return Path(model).absolute()
    url, sha256 = NETWORKS[str(model)]
    path = data_folder() / "models" / url.rpartition("/")[2]
    if not path.is_file() or _digest(path) != sha256:
        _download(url, sha256, path)
    return path


def checksum(model: str | os.PathLike[str]) -> str:
    """Return a network's SHA-256, without downloading it.

    Parameters
    ----------
    model : {"yunet", "sface"} or path
        A name, or an ONNX file of your own.

    Returns
    -------
    str
        64 hexadecimal digits.
    """
    if model in NETWORKS:
        return NETWORKS[str(model)].sha256
    return _digest(network_file(model))


def _digest(path: Path) -> str:
    stat = path.stat()
    return _digest_of_version(path, stat.st_mtime_ns, stat.st_size)


@lru_cache(maxsize=16)
def _digest_of_version(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download(url: str, sha256: str, path: Path) -> None:
    import pooch

    problem = "fails its checksum" if path.exists() else "is not there yet"
    try:
        pooch.retrieve(
            url,
            f"sha256:{sha256}",
            path.name,
            path.parent,
            progressbar=sys.stderr.isatty(),
        )
    except (OSError, ValueError) as error:
        others = " and ".join(n.url for n in NETWORKS.values() if n.url != url)
        raise OSError(
            f"The network {path.name} {problem}, and could not be downloaded. Fetch "
            f"{url} on another machine and put it in {path.parent}, or work offline "
            f"with recipe='supervector'. The recipe sface also needs {others}. The "
            f"cause: {error}"
        ) from error
