"""Bob's ISV recipe with T-norm, as a classifier that `evaluate` accepts.

Bob's current release has no DCT extractor, and its own statistics would take half an
hour on muct, so features, UBM and statistics come from skface. ISV and scoring are
bob.learn.em's.
"""

import numpy as np
from bob.learn.em import GMMMachine, GMMStats, ISVMachine, linear_scoring
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline

from skface import FaceNormalizer, TanTriggs
from skface._linalg import standardized
from skface._parallel import parallel_map
from skface.features._dct import _block_dct
from skface.mixture import Kernel, fit_mixture


def bob_machine(mixture, **options):
    machine = GMMMachine(len(mixture.weights), **options)
    machine.means, machine.variances = mixture.means, mixture.variances
    machine.weights = mixture.weights
    return machine


def blocks(window):
    """12x12 blocks at step 1, each standardised, then each of 44 coefficients."""
    dct = _block_dct(window[None], 12, 1, 144).reshape(-1, 144)[:, 1:]
    lengths = np.linalg.norm(dct, axis=1, keepdims=True)
    return standardized(dct[:, :44] / (lengths + 1e-6), axis=(0,))


class ISV(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, codes = np.unique(y, return_inverse=True)
        step = max(1, len(X) // 60)
        vectors = np.vstack(
            [blocks(window)[i % step :: step] for i, window in enumerate(X)]
        )
        self.mixture_, _ = fit_mixture(
            vectors, 512, variance_floor=0.001, max_iter=25, tol=1e-3, random_state=0
        )
        self.ubm_ = bob_machine(self.mixture_)
        statistics = self.statistics(X)
        self.isv_ = ISVMachine(80 if len(X) > 200 else 40, ubm=self.ubm_).fit(
            statistics, codes
        )
        offsets = [
            self.isv_.D
            * self.isv_.enroll([statistics[i] for i in np.flatnonzero(codes == k)])
            for k in range(len(self.classes_))
        ]
        self.models_ = self.ubm_.means + np.reshape(offsets, (-1, *self.ubm_.shape))
        return self

    def statistics(self, X):
        kernel = Kernel(self.mixture_, np.float32)

        def one(window):
            vectors = blocks(window)
            counts, first, _ = kernel.statistics(kernel.sums(vectors, 1)[0])
            stats = GMMStats(*self.ubm_.shape)
            stats.t, stats.n = len(vectors), counts
            stats.sum_px = first + counts[:, None] * self.ubm_.means
            return stats

        return list(parallel_map(one, X))

    def score_samples(self, X):
        statistics = self.statistics(X)
        sessions = [
            self.isv_.estimate_ux([s]).reshape(self.ubm_.shape) for s in statistics
        ]
        scores = linear_scoring(self.models_, self.ubm_, statistics, sessions, True).T
        n = scores.shape[1] - 1
        mean = (scores.sum(axis=1, keepdims=True) - scores) / n
        square = (np.square(scores).sum(axis=1, keepdims=True) - scores**2) / n
        return (scores - mean) / np.sqrt(square - mean**2)


def bob_isv():
    return make_pipeline(FaceNormalizer(), TanTriggs(), ISV())
