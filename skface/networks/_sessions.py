"""Load each network once per process."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._forking import at_fork, process_lock
from ._cache import cached
from ._files import NETWORKS, checksum, is_network, loading, network_file, read_arrays
from ._runtime import start_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_loading = process_lock()
_sessions: dict[tuple[Any, ...], "InferenceSession"] = {}
_MOST_SESSIONS = 8
# A forked child neither uses nor frees its parent's, whose locks a thread may hold.
_inherited: list["InferenceSession"] = []


def _set_aside() -> None:
    _inherited.extend(_sessions.values())
    _sessions.clear()


at_fork(after_in_child=_set_aside)


def load_session(
    model: str | os.PathLike[str],
    *,
    sha256: str | None = None,
    providers: Sequence[Any] | None = None,
    free_axes: tuple[int, ...] = (),
    ranges: str | None = None,
) -> "InferenceSession":
    """Return an ONNX Runtime session, which any number of threads may share.

    A run uses only the calling thread. One photo per thread is faster than several
    threads per photo, and leaves the number of cores to ``n_jobs``.

    Parameters
    ----------
    model : {"yunet", "sface"} or path
        A name, or an ONNX file of your own.
    sha256 : str, optional
        The checksum that the file must have.
    providers : list, optional
        ONNX Runtime's execution providers; by default the CPU.
    free_axes : tuple of int, default=()
        Axes of the input that may have any length, whatever the file declares.
    ranges : str, optional
        As in :class:`Network`. With them, the default provider runs it in integers.

    Returns
    -------
    onnxruntime.InferenceSession
        The session, which is the same object for the same arguments.
    """
    with _loading:
        digest = checksum(model)
        if sha256 and not is_network(model, sha256):
            raise ValueError(
                f"{model} is not the network that this model was made with: its "
                f"SHA-256 is {digest}, not {sha256}."
            )
        key = digest, repr(providers), free_axes, ranges
        if key not in _sessions:
            if len(_sessions) == _MOST_SESSIONS:
                del _sessions[next(iter(_sessions))]
            _sessions[key] = _new_session(model, providers, free_axes, ranges)
        return _sessions[key]


def _new_session(
    model: str | os.PathLike[str],
    providers: Sequence[Any] | None,
    free_axes: tuple[int, ...],
    ranges: str | None,
) -> "InferenceSession":
    path, options = network_file(model), (free_axes, providers is None, ranges)
    with loading(path):
        rewrite = partial(_rewritten, path, *options)
        # A file of the user's own is not copied anywhere.
        is_named = model in NETWORKS
        graph = cached((checksum(model), options), rewrite) if is_named else rewrite()
        return start_session(graph, providers)


def _rewritten(
    path: Path, free_axes: tuple[int, ...], is_for_cpu: bool, ranges: str | None
) -> bytes:
    from . import _graph, _integers

    network = _graph.read(path)
    _graph.free_axes(network.graph, free_axes)
    if is_for_cpu and ranges:
        network = _integers.to_integers(network, read_arrays(ranges)["ranges"])
    elif is_for_cpu:
        _graph.expand_prelu(network.graph)
    return network.SerializeToString()
