"""Start ONNX Runtime on one thread, and without its telemetry."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def start_session(
    network: bytes, providers: Sequence[Any] | None = None
) -> "InferenceSession":
    """Return a new session for a serialised network."""
    # It reads this as it is imported. Only the user's own setting turns it back on.
    is_silent = os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1") != "0"
    import onnxruntime

    if is_silent:
        onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Turn quantised weights into floats once, and not in every run.
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    return onnxruntime.InferenceSession(
        network, options, providers or ["CPUExecutionProvider"]
    )
