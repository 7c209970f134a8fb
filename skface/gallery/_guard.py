"""Choose which faces in the photos given for a person are that person."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from .._parallel import parallel_map
from .._validation import object_array
from ..verification import BaseVerifier
from ._reading import Reading, Sighting, evident, samples_of, sightings_of

AMBIGUOUS = "it has several faces, and nothing tells which is meant"
UNLIKE = "it is unlike the person's other photos; force=True enrols it"
MANY = "the photos given for this name show many people"

# A person's faces are compared with those of at most this many of their photos.
_MOST_REFERENCES = 64
# So many photos, of which under this share are of any one person, are many people.
_CROWD, _CROWD_SHARE = 5, 1 / 3
# A name means whoever is in more than this share of its photos.
_MAJORITY = 0.5


@dataclass
class Guard:
    """Judge photos by a verifier's scores.

    ``strict`` is the threshold against an enrolled person's template. ``lenient``
    is that between single photos, which differ more.
    """

    verifier: BaseVerifier
    strict: float
    lenient: float
    force: bool

    def choose(
        self, readings: list[Reading], person: int | None, template: np.ndarray | None
    ) -> list[Sighting | str]:
        """Return each photo's face of this person, or the reason to skip it."""
        faces = sightings_of(readings)
        photo = np.repeat(range(len(readings)), [len(r.sightings) for r in readings])
        scores, threshold = np.full(len(faces), -np.inf), self.lenient
        if len(readings) > 1:
            agreement = self._agreement(faces, photo, person)
            share = len(np.unique(photo[agreement >= self.lenient])) / len(readings)
            if len(readings) >= _CROWD and share < _CROWD_SHARE:
                return [MANY] * len(readings)
            if share > _MAJORITY:
                scores = agreement
        if template is not None:
            scores = self._compare(faces, template[None], person)[:, 0]
            threshold = self.strict
        has_others = template is not None or len(readings) > 1
        return [
            self._pick(reading.sightings, scores[photo == i], threshold, has_others)
            for i, reading in enumerate(readings)
        ]

    def _agreement(
        self, faces: list[Sighting], photo: np.ndarray, person: int | None
    ) -> np.ndarray:
        """Score each face against the other photos of whoever is in the most.

        If two people are in as many, both score well, and their photos are ambiguous.
        ``photo``, of shape (n_faces,), numbers each face's photo.
        """
        step = math.ceil((photo[-1] + 1) / _MOST_REFERENCES)
        references = np.flatnonzero(photo % step == 0)
        templates = self._templates([faces[i] for i in references], person)
        scores = self._compare(faces, templates, person)
        scores[photo[:, None] == photo[references]] = np.nan

        agreement = np.full(len(faces), -np.inf)
        for core in _cores(scores[references], photo[references], self.lenient):
            counts = np.isfinite(scores[:, core]).sum(axis=1)
            means = np.nansum(scores[:, core], axis=1) / np.maximum(counts, 1)
            agreement = np.maximum(agreement, np.where(counts, means, -np.inf))
        return agreement

    def _templates(self, faces: list[Sighting], person: int | None) -> np.ndarray:
        """Return a template of each face alone."""
        if self.verifier.additive:
            return np.array([face.template for face in faces])
        # With no label, an MLP would be trained against the person's own photos.
        make = partial(self.verifier.make_template, label=person)
        return np.array(list(parallel_map(make, [f.sample[None] for f in faces])))

    def _compare(
        self, faces: list[Sighting], templates: np.ndarray, person: int | None
    ) -> np.ndarray:
        labels = object_array([person] * len(templates))
        return self.verifier.compare(samples_of(faces), templates, labels)

    def _pick(
        self,
        faces: list[Sighting],
        scores: np.ndarray,
        threshold: float,
        has_others: bool,
    ) -> Sighting | str:
        """Return the person's face in one photo, or the reason to skip it."""
        if (scores >= self.strict).sum() > 1:
            return AMBIGUOUS
        if scores.max() >= threshold:
            best: Sighting | None = faces[scores.argmax()]
        elif self.force or not has_others:
            best = evident(faces)
        elif len(faces) == 1 and faces[0].flaw:
            return faces[0].flaw
        else:
            return UNLIKE
        if best is None:
            return AMBIGUOUS
        return best.flaw or best


def _cores(scores: np.ndarray, photo: np.ndarray, least: float) -> list[np.ndarray]:
    """Find the faces of the person who is in most photos, or of each who is.

    Parameters
    ----------
    scores : ndarray of shape (n_faces, n_faces)
        NaN within a photo.
    photo : ndarray of shape (n_faces,)
        Each face's photo, sorted.
    least : float
        The lowest score of a match.

    Returns
    -------
    list of ndarray
        For each such person, the positions of their faces.
    """
    _, starts = np.unique(photo, return_index=True)
    is_match = scores >= least
    n_photos = np.logical_or.reduceat(is_match, starts, axis=1).sum(axis=1)
    strength = np.where(is_match, scores, 0).sum(axis=1)
    best = np.lexsort([strength, n_photos])[-1]
    if not n_photos[best]:
        return [np.array([best])]
    seeds = np.flatnonzero((photo == photo[best]) & (n_photos == n_photos[best]))
    return [
        np.append(_best_of_each_photo(scores[seed], starts, least), seed)
        for seed in seeds
    ]


def _best_of_each_photo(
    scores: np.ndarray, starts: np.ndarray, least: float
) -> np.ndarray:
    """Return the position of the best score in each run, where that is high enough."""
    runs = np.split(np.nan_to_num(scores, nan=-np.inf), starts[1:])
    best = starts + [run.argmax() for run in runs]
    return best[scores[best] >= least]
