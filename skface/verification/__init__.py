"""The verifiers, and the system that joins them to features and a threshold."""

from ._base import BaseVerifier, TooFewPeopleError, VerifierMixin
from ._cohort import CohortNormalizer
from ._cosine import CosineVerifier
from ._face_verifier import FaceVerifier
from ._gmm import GMMUBMVerifier
from ._mlp import MLPVerifier
from ._open_set import OpenSetClassifier
from ._operating_point import OperatingPoint, trials_needed
from ._samples import spread_over_people

__all__ = [
    "BaseVerifier",
    "CohortNormalizer",
    "CosineVerifier",
    "FaceVerifier",
    "GMMUBMVerifier",
    "MLPVerifier",
    "OpenSetClassifier",
    "OperatingPoint",
    "TooFewPeopleError",
    "VerifierMixin",
    "spread_over_people",
    "trials_needed",
]
