"""What is known of SFace: how to score its vectors, and the FAR of each score.

``benchmarks/sface_curve.py`` makes ``sface.json``.
"""

import json
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

from ._base import BaseVerifier
from ._embedding import EmbeddingVerifier
from ._operating_point import OperatingPoint


@cache
def _figures() -> dict[str, Any]:
    return json.loads(resources.files(__package__).joinpath("sface.json").read_text())


def _is_auto(verifier: BaseVerifier, name: str) -> bool:
    value = getattr(verifier, name)
    return isinstance(value, str) and value == "auto"


def suited_verifier(features: object, verifier: BaseVerifier) -> BaseVerifier:
    """Fill in the parameters left at "auto", if the features are SFace's."""
    if type(verifier) is not EmbeddingVerifier or not getattr(
        features, "is_sface", False
    ):
        return verifier
    known = {
        "centre": np.array(_figures()["centre"], np.float32),
        "full_length": _figures()["full_length"],
    }
    params = verifier.get_params()
    params |= {name: known[name] for name in known if _is_auto(verifier, name)}
    return EmbeddingVerifier(**params)


def known_operating_point(system: Any, far: float) -> OperatingPoint | None:
    """Read a threshold off the curve, if a FaceVerifier is the one it was made with."""
    is_stock = (
        type(system.verifier) is EmbeddingVerifier
        and all(_is_auto(system.verifier, name) for name in ("centre", "full_length"))
        and getattr(system.features, "is_sface", False)
        and getattr(system.detector, "finds_landmarks", False)
        and system.extension is None
    )
    if not is_stock:
        return None
    scores, fars = (np.array(_figures()[key]) for key in ("scores", "fars"))
    return OperatingPoint.from_curve(scores, np.log(fars), far)
