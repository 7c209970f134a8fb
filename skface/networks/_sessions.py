"""Load each network once per process."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._forking import at_fork, process_lock
from ._files import checksum, is_network, loading, network_file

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

    Returns
    -------
    onnxruntime.InferenceSession
        The same one for the same arguments.
    """
    with _loading:
        digest = checksum(model)
        if sha256 and not is_network(model, sha256):
            raise ValueError(
                f"{model} is not the network that this model was made with: its "
                f"SHA-256 is {digest}, not {sha256}."
            )
        key = digest, repr(providers), free_axes
        if key not in _sessions:
            if len(_sessions) == _MOST_SESSIONS:
                del _sessions[next(iter(_sessions))]
            _sessions[key] = _new_session(model, providers, free_axes)
        return _sessions[key]


def _new_session(
    model: str | os.PathLike[str],
    providers: Sequence[Any] | None,
    free_axes: tuple[int, ...],
) -> "InferenceSession":
    path = network_file(model)
    with loading(path):
        # It reads this as it is imported. Only the user's own setting turns it back on.
        is_silent = os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1") != "0"
        import onnxruntime

        from . import _graph

        if is_silent:
            onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Turn quantised weights into floats once, and not in every run.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        network = _graph.read(path)
        _graph.free_axes(network.graph, free_axes)
        if providers is None:
            _graph.expand_prelu(network.graph)
        return onnxruntime.InferenceSession(
            network.SerializeToString(), options, providers or ["CPUExecutionProvider"]
        )
