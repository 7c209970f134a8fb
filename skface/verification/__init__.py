"""The verifiers, and the system that joins them to features and a threshold."""

from ._cohort import CohortNormalizer
from ._cosine import CosineVerifier
from ._face_verifier import FaceVerifier
from ._gmm import GMMUBMVerifier
from ._mlp import MLPVerifier
from ._operating_point import OperatingPoint

__all__ = [
    "CohortNormalizer",
    "CosineVerifier",
    "FaceVerifier",
    "GMMUBMVerifier",
    "MLPVerifier",
    "OperatingPoint",
]
