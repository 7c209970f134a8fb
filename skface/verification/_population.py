"""Score normalisation by a model of the population."""

from collections.abc import Hashable
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import clone
from sklearn.utils import Tags

from .._linalg import unit_rows
from .._parallel import slices, stack
from .._validation import group_rows
from ..mixture import Population
from ..networks import Network
from ._base import BaseVerifier, check_verifier

# A score is this times a number of deviations, which puts it on the scale of a cosine.
_SCALE = 0.1

# The columns of a sample or a template. With d for the root of _SCALE / deviation, the
# first three parts are d times the direction, d, and -d times half the mean.
_VECTOR, _FACTOR, _OFFSET, _WEIGHT, _LENGTH, _COUNT = slice(-5), *range(-5, 0)

# People who share an age, an origin and a camera are more alike than those of any
# component, by up to so many deviations. benchmarks/population.py checks it.
_GROUP_MARGIN = 1.25
# A curve takes so many people, of whom one in so many is held out to measure it.
_FEWEST_PEOPLE, _HELD_OUT = 200, 4
_FARS = np.array([1 - 1e-6, 0.99, 0.9, 0.7, 0.5, *np.geomspace(0.3, 1e-12, 48)])

# A vector shorter than this share of a good photo's could hardly match its like.
_TOO_POOR = 0.68
_BATCH = 1024


class PopulationNormalizer(BaseVerifier):
    """Score a pair of vectors against the strangers who look most like each.

    To a network, infants look alike, and so to a lesser degree do children, the old,
    some ethnic groups, and poor photos. No one threshold on the cosine suits them all.
    This is a universal background model [1]_ for a network's vectors: a mixture of
    Gaussians, which predicts the mean ``m`` and the deviation ``s`` of each face's
    cosine with strangers from the components that it takes after. As in S-norm [2]_,
    both faces count::

        score = 0.1 * (cosine - (m1 + m2) / 2) / sqrt(s1 * s2)

    It uses no label for age, sex or race, and keeps no person's vector. Scoring is
    one matrix product.

    Parameters
    ----------
    verifier : BaseVerifier, optional
        One that first learns a better space for the cosine, and has
        ``points``, as :class:`CosineVerifier` and :class:`PLDAVerifier` do. By
        default the vectors are taken as they are.
    population : Population, None or "auto", default="auto"
        "auto" learns it from the background, unless the features of a
        :class:`FaceVerifier` end in a network: it is then the one in that network's
        record, and if there is none, only ``fit_background`` learns one. None gives the
        plain cosine.
    curve : (scores, fars), optional
        For a given ``population``, rising thresholds and the FAR at each.
    n_jobs : int, optional
        Number of threads for enrolment; all cores by default.

    Attributes
    ----------
    classes_ : ndarray of shape (n_clients,)
        The clients, sorted.
    templates_ : ndarray of shape (n_clients, n_features + 5)
        Each client's mean direction, with what strangers would score against it.
    population_ : skface.mixture.Population
        The model, if it was learnt.
    curve_ : (scores, fars) or None
        Its curve, if the background had 200 people or more. It allows for groups of
        people who are more alike than the background shows.

    See Also
    --------
    CohortNormalizer : Normalises any verifier's scores, by real people's templates.

    References
    ----------
    .. [1] D. A. Reynolds, T. F. Quatieri and R. B. Dunn, "Speaker verification using
       adapted Gaussian mixture models", Digital Signal Processing 10, 2000.
    .. [2] P. Kenny, "Bayesian speaker verification with heavy-tailed priors",
       Odyssey 2010.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(600, 64))
    >>> X[::2, 0] += 12  # Half of the people look alike.
    >>> model = PopulationNormalizer().fit_background(X[4:]).enroll(X[:1], ["ada"])
    >>> (model.score_samples(X[:4]).ravel() > 0.4).tolist()
    [True, False, False, False]
    """

    additive = True

    def __init__(
        self,
        verifier: BaseVerifier | None = None,
        *,
        population: Population | str | None = "auto",
        curve: tuple[np.ndarray, np.ndarray] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.verifier = verifier
        self.population = population
        self.curve = curve
        self.n_jobs = n_jobs

    def far_curve(self) -> tuple[np.ndarray, np.ndarray] | None:
        return getattr(self, "curve_", self.curve)

    def for_network(self, network: Network) -> BaseVerifier:
        if self.verifier is not None or not isinstance(self.population, str):
            return self
        if hasattr(self, "population_"):
            return clone(self).set_params(
                population=self.population_, curve=self.curve_
            )
        if not (arrays := dict(network.statistics)):
            return clone(self).set_params(population=None)
        curve, length = (arrays.pop("scores"), arrays.pop("fars")), arrays.pop("length")
        population = Population(**arrays, length=float(length))
        return clone(self).set_params(population=population, curve=curve)

    def learn_background(self, samples: np.ndarray, labels: np.ndarray | None) -> None:
        if self.verifier is not None:
            verifier = clone(check_verifier(self.verifier))
            self.verifier_ = verifier.fit_background(samples, labels)
        if isinstance(self.population, str):
            vectors = self._vectors(samples)
            people = np.arange(len(samples)) if labels is None else labels
            self.population_ = Population.fit(vectors)
            self.curve_ = _measure_curve(
                vectors, np.unique(people, return_inverse=True)[1]
            )

    def prepare(self, X: ArrayLike) -> np.ndarray:
        vectors, population = self._vectors(self.validate(X)), self._population()
        if population and vectors.shape[1] != len(population.pooled):
            raise ValueError(
                f"X has {vectors.shape[1]} features, but the population has "
                f"{len(population.pooled)}."
            )
        parts = (_samples(population, vectors[p]) for p in slices(len(vectors), _BATCH))
        return stack(chain.from_iterable(parts), len(vectors))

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
        # Directions and their means add up; deviations and lengths are averaged.
        terms = templates * (templates[:, _WEIGHT] / templates[:, _FACTOR])[:, None]
        counts = templates[:, _COUNT]
        terms[:, _FACTOR] = counts * _SCALE / templates[:, _FACTOR] ** 2
        terms[:, _LENGTH], terms[:, _COUNT] = counts * templates[:, _LENGTH], counts
        sums = super().add_templates(terms, starts)
        weights = np.linalg.norm(sums[:, _VECTOR], axis=1).clip(1e-12)
        return _rows(
            directions=sums[:, _VECTOR] / weights[:, None],
            means=-2 * sums[:, _OFFSET] / weights,
            deviations=sums[:, _FACTOR] / sums[:, _COUNT],
            weights=weights,
            lengths=sums[:, _LENGTH] / sums[:, _COUNT],
            counts=sums[:, _COUNT],
        )

    def compare(
        self,
        samples: np.ndarray,
        templates: np.ndarray,
        labels: np.ndarray | None = None,
    ) -> np.ndarray:
        if samples.shape[1] != templates.shape[1]:
            raise ValueError(
                f"X has {samples[:, _VECTOR].shape[1]} features, but the people were "
                f"enrolled with {templates[:, _VECTOR].shape[1]}."
            )
        return _products(samples, templates).astype(float)

    def quality(self, samples: np.ndarray) -> np.ndarray:
        if population := self._population():
            return samples[:, _LENGTH] / (_TOO_POOR * population.length)
        return super().quality(samples)

    def _population(self) -> Population | None:
        return self.population_ if isinstance(self.population, str) else self.population

    def _vectors(self, samples: np.ndarray) -> np.ndarray:
        if self.verifier is None:
            return samples
        return self.verifier_.points(self.verifier_.prepare(samples))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = (
            isinstance(self.population, str) or self.verifier is not None
        )
        return tags


def _samples(population: Population | None, vectors: np.ndarray) -> np.ndarray:
    ones = np.ones(len(vectors), vectors.dtype)
    if population is None:
        directions, means, deviations = unit_rows(vectors), 0 * ones, _SCALE * ones
    else:
        directions, means, deviations = population.expect(vectors)
    lengths = np.linalg.norm(vectors, axis=1)
    return _rows(directions, means, deviations, ones, lengths, ones)


def _rows(
    directions: np.ndarray,
    means: np.ndarray,
    deviations: np.ndarray,
    weights: np.ndarray,
    lengths: np.ndarray,
    counts: np.ndarray,
) -> np.ndarray:
    factors = np.sqrt(_SCALE / deviations)
    scaled = factors[:, None] * directions, factors, -factors * means / 2
    return np.column_stack([*scaled, weights, lengths, counts])


def _products(samples: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Return the scores: each side's factor meets the other side's offset."""
    crossed = np.column_stack([samples[:, _VECTOR], samples[:, [_OFFSET, _FACTOR]]])
    return crossed @ templates[:, :_WEIGHT].T


def _measure_curve(
    vectors: np.ndarray, people: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Fit a normal curve to the scores of held-out strangers who share a component."""
    if people.max() + 1 < _FEWEST_PEOPLE:
        return None
    is_held = people % _HELD_OUT == 0
    population = Population.fit(vectors[~is_held])
    vectors, people = vectors[is_held], people[is_held]
    samples, scores = _samples(population, vectors), []
    for rows in group_rows(population.posteriors(vectors).argmax(axis=1))[1]:
        some = rows[:_BATCH]
        are_strangers = people[some, None] != people[some]
        scores.append(_products(samples[some], samples[some])[are_strangers])
    median, two_deviations_up = np.quantile(np.concatenate(scores), [0.5, 0.977])
    deviation = (two_deviations_up - median) / 2
    return median + deviation * (_GROUP_MARGIN - ndtri(_FARS)), _FARS
