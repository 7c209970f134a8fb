"""Trials, error rates, their uncertainty, scorers, displays and score files."""

from ._calibration import ScoreCalibrator
from ._costs import cllr, expected_performance_curve, min_cllr, min_detection_cost
from ._groups import compare_groups
from ._identification import cmc_curve, open_set_curve, open_set_rates, rank_k_rate
from ._identification_displays import CMCDisplay, OpenSetDisplay
from ._rates import (
    Curve,
    check_far,
    equal_error_rate,
    error_rates,
    false_acceptance_rate,
    false_rejection_rate,
    frr_at_far,
    half_total_error_rate,
    threshold_at_eer,
    threshold_at_far,
)
from ._score_files import load_scores, save_scores
from ._scorers import eer_scorer, identification_scorer, make_verification_scorer
from ._trials import Trials, client_columns, client_scores, common_trials, stack_trials
from ._uncertainty import Interval, Intervals, compare_systems, confidence_intervals
from ._verification_displays import (
    DETDisplay,
    EPCDisplay,
    ROCDisplay,
    ScoreDistributionDisplay,
)

__all__ = [
    "CMCDisplay",
    "Curve",
    "DETDisplay",
    "EPCDisplay",
    "Interval",
    "Intervals",
    "OpenSetDisplay",
    "ROCDisplay",
    "ScoreCalibrator",
    "ScoreDistributionDisplay",
    "Trials",
    "check_far",
    "client_columns",
    "client_scores",
    "cllr",
    "cmc_curve",
    "common_trials",
    "compare_groups",
    "compare_systems",
    "confidence_intervals",
    "eer_scorer",
    "equal_error_rate",
    "error_rates",
    "expected_performance_curve",
    "false_acceptance_rate",
    "false_rejection_rate",
    "frr_at_far",
    "half_total_error_rate",
    "identification_scorer",
    "load_scores",
    "make_verification_scorer",
    "min_cllr",
    "min_detection_cost",
    "open_set_curve",
    "open_set_rates",
    "rank_k_rate",
    "save_scores",
    "stack_trials",
    "threshold_at_eer",
    "threshold_at_far",
]
