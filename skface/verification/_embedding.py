"""The verifier for a pretrained network's vectors."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from .._linalg import unit_rows
from .._validation import check_positive
from ..networks import Network
from ._base import BaseVerifier
from ._population import PopulationNormalizer

_QUALITY_EXPONENT = 3
# Below this share of the full length, a face scores under a third with its like.
_TOO_POOR = 0.68

# The columns of a template. A prepared sample is the template of that one sample.
_DIRECTION, _WEIGHT, _LENGTH, _COUNT = slice(-3), -3, -2, -1


class EmbeddingVerifier(BaseVerifier):
    """Compare a network's vectors by cosine, allowing for the quality of both faces.

    It learns nothing. A template is the mean direction of a person's vectors. Two
    poor photos look alike to a network, but a poor and a good one do not, and a poor
    one gives a short vector. So the cosine is multiplied by
    ``min(1, longer / full_length) ** 3``, where ``longer`` is the probe's length or
    the mean length in the template, whichever is greater.

    Parameters
    ----------
    centre : array-like of shape (n_features,), None or "auto", default="auto"
        Taken off each unit vector first.
    full_length : float, None or "auto", default="auto"
        The length of a good photo's vector. None gives the plain cosine. "auto" is
        None for both parameters, except that a :class:`FaceVerifier` whose network has
        a population model then scores by that.
    n_jobs : int, optional
        Number of threads for enrolment; all cores by default.

    Attributes
    ----------
    classes_ : ndarray of shape (n_clients,)
        The clients, sorted.
    templates_ : ndarray of shape (n_clients, n_features + 3)
        The direction, the length of the unit vectors' sum, the vectors' mean length,
        and their number.

    See Also
    --------
    PopulationNormalizer : Keeps one FAR for all kinds of faces.
    CosineVerifier : Learns from a background.

    Examples
    --------
    >>> model = EmbeddingVerifier(full_length=2).fit([[1, 0]], ["ada"])
    >>> model.score_samples([[1, 0], [3, 0]]).tolist()
    [[0.125], [1.0]]
    """

    additive = True

    def __init__(
        self,
        centre: ArrayLike | str | None = "auto",
        full_length: float | str | None = "auto",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.centre = centre
        self.full_length = full_length
        self.n_jobs = n_jobs

    def prepare(self, X: ArrayLike) -> np.ndarray:
        vectors = self.validate(X)
        samples = np.ones((len(vectors), vectors.shape[1] + 3), vectors.dtype)
        directions = unit_rows(vectors)
        if not (self.centre is None or isinstance(self.centre, str)):
            directions = unit_rows(directions - self.centre)
        samples[:, _DIRECTION] = directions
        samples[:, _LENGTH] = np.sqrt(np.vecdot(vectors, vectors))
        return samples

    def make_template(
        self,
        samples: np.ndarray,
        label: Hashable = None,
        earlier: np.ndarray | None = None,
    ) -> np.ndarray:
        if earlier is not None:
            samples = np.vstack([earlier, samples])
        if len(samples) == 1:
            return samples[0]
        return self.add_templates(samples, np.array([0]))[0]

    def add_templates(self, templates: np.ndarray, starts: np.ndarray) -> np.ndarray:
        terms = templates.copy()
        terms[:, _DIRECTION] *= templates[:, _WEIGHT, None]
        terms[:, _LENGTH] *= templates[:, _COUNT]
        sums = super().add_templates(terms, starts)
        sums[:, _WEIGHT] = np.sqrt(np.vecdot(sums[:, _DIRECTION], sums[:, _DIRECTION]))
        sums[:, _DIRECTION] = unit_rows(sums[:, _DIRECTION])
        sums[:, _LENGTH] /= sums[:, _COUNT]
        return sums

    def compare(
        self,
        samples: np.ndarray,
        templates: np.ndarray,
        labels: np.ndarray | None = None,
    ) -> np.ndarray:
        probes, clients = samples[:, _DIRECTION], templates[:, _DIRECTION]
        if probes.shape[1] != clients.shape[1]:
            raise ValueError(
                f"X has {probes.shape[1]} features, but the people were enrolled with "
                f"{clients.shape[1]}."
            )
        scores = probes @ clients.T
        damping = self._damping(samples)
        # A good probe gives the factor 1, whatever the template.
        if (poor := damping < 1).any():
            scores[poor] *= np.maximum(damping[poor, None], self._damping(templates))
        return scores.astype(float)

    def quality(self, samples: np.ndarray) -> np.ndarray:
        return self._lengths(samples) / _TOO_POOR

    def for_network(self, network: Network) -> BaseVerifier:
        is_auto = isinstance(self.centre, str) and isinstance(self.full_length, str)
        if is_auto and network.population:
            return PopulationNormalizer(n_jobs=self.n_jobs).for_network(network)
        return self

    def _lengths(self, samples: np.ndarray) -> np.ndarray:
        """Return each vector's length, as a share of a good photo's."""
        if self.full_length in (None, "auto"):
            return np.ones(len(samples), samples.dtype)
        return samples[:, _LENGTH] / check_positive(self.full_length, "full_length")

    def _damping(self, samples: np.ndarray) -> np.ndarray:
        """Return the factor on each face's score against one that is no better."""
        return np.minimum(self._lengths(samples), 1) ** _QUALITY_EXPONENT

    def points(self, samples: np.ndarray) -> np.ndarray:
        return samples[:, _DIRECTION] * samples[:, _LENGTH, None]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
