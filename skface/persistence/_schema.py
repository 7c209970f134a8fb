"""What a file holds of each class.

These names are the file format. A field ``key=attribute`` is called ``key`` in files
and ``attribute`` in the code, so the code's names can change freely. A file has every
parameter, so defaults can too. To add or drop a field, add a migration.
"""

from typing import NamedTuple

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

from .. import alignment, detection, features, identification, verification
from ..metrics import ScoreCalibrator
from ..mixture import Mixture, Population


class Entry(NamedTuple):
    """A class, its constructor's parameters, and the state that it may have."""

    cls: type
    params: str
    state: str = ""


def fields(declared: str) -> dict[str, str]:
    """Map a declaration's names in files to those in the code."""
    names = (field.partition("=") for field in declared.split())
    return {key: attribute or key for key, _, attribute in names}


_INPUT = "n_features_in_ feature_names_in_ sample_shape_"
_CLIENTS = "classes_ templates_"
_UNION = "transformer_list n_jobs transformer_weights verbose verbose_feature_names_out"
_PLDA = (
    f"{_INPUT} {_CLIENTS} mean_ components_ scalings_ noise_variance_ ratios_ bias_ "
    "offset_"
)

#: The only classes that ``load`` builds.
SCHEMA = {
    "Pipeline": Entry(Pipeline, "steps memory transform_input verbose"),
    "FeatureUnion": Entry(FeatureUnion, _UNION),
    "StreamUnion": Entry(features.StreamUnion, _UNION),
    "FrozenEstimator": Entry(FrozenEstimator, "estimator"),
    "Mixture": Entry(Mixture, "weights means variances"),
    "Population": Entry(Population, "weights means axes shares pooled length"),
    "PopulationNormalizer": Entry(
        verification.PopulationNormalizer,
        "verifier population curve n_jobs",
        f"{_INPUT} {_CLIENTS} verifier_ population_ curve_",
    ),
    "ScoreCalibrator": Entry(
        ScoreCalibrator, "C allow_missing", f"{_INPUT} classes_ coef_ intercept_ alone_"
    ),
    "FaceDetector": Entry(
        detection.FaceDetector, "model min_confidence min_size providers sha256 n_jobs"
    ),
    "FaceEmbedder": Entry(
        features.FaceEmbedder,
        "model precision scaling channels providers sha256 n_jobs",
    ),
    "EmbeddingVerifier": Entry(
        verification.EmbeddingVerifier,
        "centre full_length n_jobs",
        f"{_INPUT} {_CLIENTS}",
    ),
    "EyeLocator": Entry(detection.EyeLocator, "n_jobs"),
    "EyeRefiner": Entry(
        detection.EyeRefiner, "tolerance random_state n_jobs", "coefs_ layout_"
    ),
    "RefinerLayout": Entry(
        detection.RefinerLayout,
        "canvas eye_distance eye_row gamma window window_eye_row cell n_steps",
    ),
    "FaceNormalizer": Entry(
        alignment.FaceNormalizer,
        "shape eye_distance eye_level flatten n_jobs",
        "has_eyes_",
    ),
    "LandmarkAligner": Entry(alignment.LandmarkAligner, ""),
    "TanTriggs": Entry(
        alignment.TanTriggs,
        "gamma sigma_inner sigma_outer alpha tau flatten image_shape n_jobs",
        _INPUT,
    ),
    "WindowExtension": Entry(
        alignment.WindowExtension, "n_shifts n_scales mirror shift_step scale_step"
    ),
    "DCTMod2": Entry(
        features.DCTMod2, "block_size n_coefficients flatten image_shape n_jobs", _INPUT
    ),
    "DenseDCT": Entry(
        features.DenseDCT,
        "block_size n_coefficients step mirror flatten image_shape n_jobs",
        _INPUT,
    ),
    "Eigenfaces": Entry(
        features.Eigenfaces,
        "n_components whiten image_shape",
        f"{_INPUT} image_shape_ mean_ n_components_ components_ eigenvalues_ "
        "explained_variance_ratio_",
    ),
    "GMMSupervectors": Entry(
        features.GMMSupervectors,
        "n_gaussians relevance_factor temperature evenness variance_floor max_iter "
        "max_vectors flatten random_state n_jobs",
        f"{_INPUT} ubm_ n_iter_",
    ),
    "GradientHistograms": Entry(
        features.GradientHistograms,
        "cell_size n_cells step n_components standardize mirror flatten image_shape "
        "n_jobs",
        f"{_INPUT} mean_ components_",
    ),
    "PartwiseLDA": Entry(
        features.PartwiseLDA,
        "n_components shrinkage emphasis",
        f"{_INPUT} mean_ scalings_",
    ),
    "CentroidClassifier": Entry(
        identification.CentroidClassifier,
        "metric",
        f"{_INPUT} classes_ centroids_ whitening_",
    ),
    "RBFClassifier": Entry(
        identification.RBFClassifier,
        "design n_hidden width validation_fraction refit random_state",
        f"{_INPUT} classes_ centers_ width_ n_hidden_ coef_ intercept_",
    ),
    "CohortNormalizer": Entry(
        verification.CohortNormalizer,
        "verifier max_cohort spread n_jobs",
        f"{_CLIENTS} verifier_ cohort_labels_ cohort_templates_ n_cohort_ "
        "centre_ deviation_",
    ),
    "CosineVerifier": Entry(
        verification.CosineVerifier,
        "regularization between_weight n_jobs",
        f"{_INPUT} {_CLIENTS} mean_ axes_ damping_ bias_",
    ),
    "GMMUBMVerifier": Entry(
        verification.GMMUBMVerifier,
        "n_gaussians variance_floor relevance_factor top_c max_iter tol ubm "
        "random_state n_jobs",
        f"{_INPUT} {_CLIENTS} ubm_ n_iter_",
    ),
    "MLPVerifier": Entry(
        verification.MLPVerifier,
        "n_hidden learning_rate max_iter batch_size random_state n_jobs",
        f"{_INPUT} {_CLIENTS} learning_rate_ n_iter_ seed_ mean_ scale_ negatives_ "
        "negative_labels_",
    ),
    "PLDAVerifier": Entry(
        verification.PLDAVerifier,
        "max_components regularization normalize discount n_jobs",
        _PLDA,
    ),
    "MultiViewVerifier": Entry(
        verification.MultiViewVerifier,
        "max_components regularization normalize discount n_jobs",
        f"{_PLDA} n_views_ view_coef_ view_intercept_ view_means_ projections_ "
        "weights_",
    ),
    "FaceVerifier": Entry(
        verification.FaceVerifier,
        "features verifier extension detector calibration which_face max_background "
        "max_feature_images n_degraded n_turned n_cropped n_jobs",
        f"{_INPUT} features_ verifier_ background_images_ client_images_ skipped_ "
        "operating_point_ margins_ has_eyes_",
    ),
    "FusedVerifier": Entry(
        verification.FusedVerifier,
        "systems detector calibration which_face n_jobs",
        f"{_INPUT} features_ verifier_ background_images_ client_images_ skipped_ "
        "operating_point_ margins_ has_eyes_",
    ),
    "JointVerifier": Entry(
        verification.JointVerifier,
        "systems",
        f"{_CLIENTS} systems_ calibrator_ shapes_",
    ),
    "PairClassifier": Entry(
        verification.PairClassifier,
        "estimator validation_fraction",
        "estimator_ classes_ threshold_",
    ),
    "Calibration": Entry(verification.Calibration, "far n_folds margin"),
    "OpenSetClassifier": Entry(
        verification.OpenSetClassifier, "estimator", "estimator_"
    ),
    "OperatingPoint": Entry(
        verification.OperatingPoint,
        "threshold target_far far frr far_interval frr_interval n_genuine n_impostor "
        "tail_scores tail_log_fars genuine_quantiles far_measured",
    ),
}
