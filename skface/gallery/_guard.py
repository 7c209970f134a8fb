"""Choose which faces in the photos given for a person are that person."""

from dataclasses import dataclass

import numpy as np

from .._validation import object_array
from ..verification import BaseVerifier
from ._reading import Reading, Sighting, evident, samples_of

AMBIGUOUS = "it has several faces, and nothing tells which is meant"
UNLIKE = "it is unlike the person's other photos; force=True enrols it"
MANY = "the photos given for this name show many people"

# A person's faces are compared with those of at most this many of their photos.
_MOST_REFERENCES = 64
# So many photos, of which under this share are of any one person, are many people.
_CROWD, _CROWD_SHARE = 5, 1 / 3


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
        faces = [face for reading in readings for face in reading.sightings]
        photo = np.repeat(
            np.arange(len(readings)), [len(r.sightings) for r in readings]
        )
        samples = samples_of(faces)
        scores, threshold = np.full(len(faces), -np.inf), self.lenient
        if len(readings) > 1:
            scores, share = self._agreement(faces, samples, photo, person)
            if len(readings) >= _CROWD and share < _CROWD_SHARE:
                return [MANY] * len(readings)
            if share <= 0.5:
                scores[:] = -np.inf
        if template is not None:
            claim = object_array([person])
            scores = self.verifier.compare(samples, template[None], claim)[:, 0]
            threshold = self.strict
        has_others = template is not None or len(readings) > 1
        return [
            self._pick(reading.sightings, scores[photo == i], threshold, has_others)
            for i, reading in enumerate(readings)
        ]

    def _agreement(
        self,
        faces: list[Sighting],
        samples: np.ndarray,
        photo: np.ndarray,
        person: int | None,
    ) -> tuple[np.ndarray, float]:
        """Score each face against the person who is in most photos; also say how many.

        If two people are in as many, both score well, and their photos are ambiguous.
        """
        step = -(-(photo[-1] + 1) // _MOST_REFERENCES)
        references = np.flatnonzero(photo % step == 0)
        templates = np.array([faces[i].template for i in references])
        scores = self.verifier.compare(
            samples, templates, np.full(len(templates), person)
        )
        scores[photo[:, None] == photo[references]] = np.nan

        among = scores[references]
        starts = np.unique(photo[references], return_index=True)[1]
        n_photos = np.logical_or.reduceat(among >= self.lenient, starts, axis=1).sum(
            axis=1
        )
        strength = np.where(among >= self.lenient, among, 0).sum(axis=1)
        seed = np.lexsort([strength, n_photos])[-1]
        seeds = [seed]
        if n_photos[seed]:
            beside = photo[references] == photo[references[seed]]
            seeds = np.flatnonzero(beside & (n_photos == n_photos[seed])).tolist()

        agreement = np.full(len(faces), -np.inf)
        for seed in seeds:
            core = _best_of_each_photo(among[seed], starts, self.lenient)
            core = np.append(core, seed)
            counts = np.isfinite(scores[:, core]).sum(axis=1)
            means = np.nansum(scores[:, core], axis=1) / np.maximum(counts, 1)
            agreement = np.maximum(agreement, np.where(counts, means, -np.inf))
        share = len(np.unique(photo[agreement >= self.lenient])) / (photo[-1] + 1)
        return agreement, share

    def _pick(
        self,
        faces: list[Sighting],
        scores: np.ndarray,
        threshold: float,
        has_others: bool,
    ) -> Sighting | str:
        best: Sighting | None = faces[scores.argmax()]
        if (scores >= self.strict).sum() > 1:
            return AMBIGUOUS
        if scores.max() < threshold:
            if has_others and not self.force:
                return (faces[0].flaw if len(faces) == 1 else None) or UNLIKE
            best = evident(faces)
        return AMBIGUOUS if best is None else best.flaw or best


def _best_of_each_photo(
    scores: np.ndarray, starts: np.ndarray, least: float
) -> np.ndarray:
    """Return the position of the best score in each run, where that is high enough."""
    runs = np.split(np.nan_to_num(scores, nan=-np.inf), starts[1:])
    best = starts + [run.argmax() for run in runs]
    return best[scores[best] >= least]
