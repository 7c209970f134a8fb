"""Mixtures of diagonal Gaussians, as plain functions on arrays."""

from ._kernel import Kernel, Mixture, Statistics
from ._population import Population
from ._scoring import log_likelihood_ratios
from ._training import em_step, fit_mixture, map_offsets, merge_repeats

__all__ = [
    "Kernel",
    "Mixture",
    "Population",
    "Statistics",
    "em_step",
    "fit_mixture",
    "log_likelihood_ratios",
    "map_offsets",
    "merge_repeats",
]
