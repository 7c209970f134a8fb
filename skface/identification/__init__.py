"""Classifiers that name a person from a vector."""

from ._centroid import CentroidClassifier
from ._rbf import RBFClassifier

__all__ = ["CentroidClassifier", "RBFClassifier"]
