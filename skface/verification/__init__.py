"""The verifiers, and the system that joins them to features and a threshold."""

from ._background import spread_over_people
from ._base import BaseVerifier, NotEnrolledError, TooFewPeopleError, VerifierMixin
from ._calibration import Calibration, CrossValidation
from ._cohort import CohortNormalizer
from ._cosine import CosineVerifier
from ._decision import Candidate, Decision
from ._embedding import EmbeddingVerifier
from ._face_verifier import FaceVerifier
from ._fused import FusedVerifier
from ._gmm import GMMUBMVerifier
from ._joint import JointVerifier
from ._match_display import MatchDisplay
from ._mlp import MLPVerifier
from ._multi_view import MultiViewVerifier
from ._open_set import OpenSetClassifier
from ._operating_point import USUAL_FAR, OperatingPoint, far_curve, trials_needed
from ._pair_classifier import PairClassifier, fit_for_pairs, needs_fit, pair_scores
from ._pairs import Pairs, as_flags
from ._plda import PLDAVerifier
from ._population import PopulationNormalizer

__all__ = [
    "USUAL_FAR",
    "BaseVerifier",
    "Calibration",
    "Candidate",
    "CohortNormalizer",
    "CosineVerifier",
    "CrossValidation",
    "Decision",
    "EmbeddingVerifier",
    "FaceVerifier",
    "FusedVerifier",
    "GMMUBMVerifier",
    "JointVerifier",
    "MLPVerifier",
    "MatchDisplay",
    "MultiViewVerifier",
    "NotEnrolledError",
    "OpenSetClassifier",
    "OperatingPoint",
    "PLDAVerifier",
    "PairClassifier",
    "Pairs",
    "PopulationNormalizer",
    "TooFewPeopleError",
    "VerifierMixin",
    "as_flags",
    "far_curve",
    "fit_for_pairs",
    "needs_fit",
    "pair_scores",
    "spread_over_people",
    "trials_needed",
]
