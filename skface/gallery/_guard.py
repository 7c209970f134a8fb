"""Choose which faces in the photos given for a person are that person."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from .._options import option
from .._parallel import parallel_map
from .._validation import group_rows, object_array
from ..detection import FaceRow, FaceTable
from ..verification import BaseVerifier

AMBIGUOUS = "it has several faces, and nothing tells which is meant"
UNRECOGNISABLE = "the face is too poor to be recognised, even in this photo"
MANY = (
    "the photos for this name, or in this folder, show many people; give each person a "
    "folder, or sort the photos with skface cluster"
)

# A person's faces are compared with those of at most this many of their photos.
_MOST_REFERENCES = 64
# So many photos, of which under this share are of any one person, are many people.
_CROWD, _CROWD_SHARE = 5, 1 / 3


def unlike() -> str:
    """Return the reason to skip a photo that seems to be of somebody else."""
    return f"it is unlike the person's other photos; {option('force')} enrols it"


@dataclass(frozen=True, kw_only=True)
class Guard:
    """Judge one person's photos by a verifier that has not learnt from them."""

    verifier: BaseVerifier
    #: The thresholds against an enrolled template, and between single photos.
    strict: float
    lenient: float
    #: The score at which `identify` gives a name, and one that leaves no doubt.
    named: float
    certain: float
    force: bool
    #: Their number and template, if they are enrolled.
    person: int | None = None
    template: np.ndarray | None = None

    def choose(self, faces: FaceTable) -> Iterator[tuple[FaceRow, str | None]]:
        """Yield each photo's face of this person, with any reason to skip it."""
        photo = np.unique([face.photo for face in faces], return_inverse=True)[1]
        groups = group_rows(photo)[1]
        scores, threshold = np.full(len(faces), -np.inf), self.lenient
        if len(groups) > 1:
            agreement = self._agreement(faces, photo)
            share = len(set(photo[agreement >= self.lenient])) / len(groups)
            if len(groups) >= _CROWD and share < _CROWD_SHARE:
                yield from ((faces[rows[0]], MANY) for rows in groups)
                return
            if share > 1 / 2:  # The name means whoever is in most of its photos.
                scores = agreement
        if self.template is not None:
            scores = self._compare(faces, self.template[None])[:, 0]
            threshold = self.strict
        must_match = not self.force and (self.template is not None or len(groups) > 1)
        for rows in groups:
            yield self._pick(faces.take(rows), scores[rows], threshold, must_match)

    def _pick(
        self, faces: FaceTable, scores: np.ndarray, threshold: float, must_match: bool
    ) -> tuple[FaceRow, str | None]:
        """Several faces leave no doubt if they are one person, as in a collage."""
        best, matches = faces[scores.argmax()], np.flatnonzero(scores >= self.strict)
        if len(matches) > 1 and self._least(faces.take(matches), best) < self.certain:
            return best, AMBIGUOUS
        if scores.max() >= threshold:
            return best, self._fault(best)
        if must_match:
            return best, (best.fault if len(faces) == 1 else None) or unlike()
        main = next((face for face in faces if face.is_main), faces[0])
        if main.is_main or self._least(faces, main) >= self.certain:
            return main, self._fault(main)
        return best, AMBIGUOUS

    def _fault(self, face: FaceRow) -> str | None:
        """Return why a face would not be recognised, if it would not."""
        if self.named > -np.inf and self._least(FaceTable([face]), face) < self.named:
            return face.fault or UNRECOGNISABLE
        return face.fault

    def _least(self, faces: FaceTable, face: FaceRow) -> float:
        """Return the lowest score of some faces against one."""
        template = self.verifier.make_template(face.sample[None], label=self.person)
        return self._compare(faces, template[None]).min()

    def _agreement(self, faces: FaceTable, photo: np.ndarray) -> np.ndarray:
        """Score each face against the other photos of whoever is in the most.

        If two people are in as many, both score well, and their photos are ambiguous.
        ``photo``, of shape (n_faces,), numbers each face's photo.
        """
        step = math.ceil((photo[-1] + 1) / _MOST_REFERENCES)
        references = np.flatnonzero(photo % step == 0)
        # With no label, an MLP would be trained against the person's own photos.
        make = partial(self.verifier.make_template, label=self.person)
        each = map if self.verifier.additive else parallel_map
        templates = list(each(make, [faces[i].sample[None] for i in references]))
        scores = self._compare(faces, np.array(templates))
        scores[photo[:, None] == photo[references]] = -np.inf

        agreement = np.full(len(faces), -np.inf)
        for columns in _commonest(scores[references], photo[references], self.lenient):
            others = np.ma.masked_invalid(scores[:, columns])
            agreement = np.maximum(agreement, others.mean(axis=1).filled(-np.inf))
        return agreement

    def _compare(self, faces: FaceTable, templates: np.ndarray) -> np.ndarray:
        labels = object_array([self.person] * len(templates))
        return self.verifier.compare(faces.samples, templates, labels)


def _commonest(scores: np.ndarray, photo: np.ndarray, least: float) -> list[list]:
    """Find the faces of the person who is in most photos, or of each who is.

    Parameters
    ----------
    scores : ndarray of shape (n_faces, n_faces)
        Minus infinity within a photo.
    photo : ndarray of shape (n_faces,)
        Each face's photo, sorted.
    least : float
        The lowest score of a match.

    Returns
    -------
    list of list of int
        For each such person, the positions of their faces.
    """
    groups, is_match = group_rows(photo)[1], scores >= least
    n_photos = np.logical_or.reduceat(is_match, [g[0] for g in groups], axis=1).sum(
        axis=1
    )
    best = np.lexsort([np.where(is_match, scores, 0).sum(axis=1), n_photos])[-1]
    people = []
    for face in np.flatnonzero((photo == photo[best]) & (n_photos == n_photos[best])):
        closest = [rows[scores[face, rows].argmax()] for rows in groups]
        people.append([face, *(other for other in closest if is_match[face, other])])
    return people
