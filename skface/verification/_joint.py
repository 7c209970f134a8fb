"""Several whole systems behind the interface of one verifier."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from .._validation import group_rows, object_array, stack_rows
from ..metrics import ScoreCalibrator
from ._background import spread_over_people
from ._base import BaseVerifier
from ._face_verifier import FaceVerifier

# The weights are learnt on so many folds, of at most so many images.
_N_FOLDS, _MOST_IMAGES = 3, 600


class JointVerifier(BaseVerifier):
    """The verifier inside a :class:`~skface.FusedVerifier`.

    A sample is a row of objects: each system's sample, or None where it found no face.
    A template is each system's, flattened, after a 1; or zeros where it has none.

    Parameters
    ----------
    systems : list of FaceVerifier
        They take the faces as they are given.

    Attributes
    ----------
    systems_ : list of FaceVerifier
        Ready for use, with nobody enrolled.
    calibrator_ : ScoreCalibrator
        Fuses their scores.
    shapes_ : list of tuple
        The shape of each one's templates.

    See Also
    --------
    skface.FusedVerifier : What to use.

    Examples
    --------
    >>> from skface import CosineVerifier
    >>> JointVerifier([FaceVerifier(None, CosineVerifier())]).additive
    True
    """

    def __init__(self, systems: Sequence[FaceVerifier]) -> None:
        self.systems = systems

    @property
    def additive(self) -> bool:  # type: ignore[override]
        """Whether all the systems' templates add up."""
        return all(system.verifier.additive for system in self.systems)

    @classmethod
    def from_fitted(
        cls, systems: Sequence[FaceVerifier], calibrator: ScoreCalibrator
    ) -> Self:
        """Join systems that have their clients already.

        Parameters
        ----------
        systems : list of FaceVerifier
            Fitted.
        calibrator : ScoreCalibrator
            Fitted to their scores.

        Returns
        -------
        JointVerifier
            A verifier with everybody who is any system's client.
        """
        joint = cls([clone(system) for system in systems])
        people = np.unique(np.concatenate([system.classes_ for system in systems]))
        names = dict(zip(people.tolist(), people.tolist(), strict=True))
        joint.systems_ = [system.without_people(names) for system in systems]
        joint.calibrator_ = calibrator
        joint.shapes_ = [system.verifier_.templates_.shape[1:] for system in systems]
        parts = zip(
            *(system.verifier_.earlier(people) for system in systems), strict=True
        )
        return joint.set_templates(people, np.array([joint.pack(p) for p in parts]))

    def validate(self, X: Any, *, reset: bool = False) -> np.ndarray:
        return object_array(X)

    def learn_background(self, samples: np.ndarray, labels: np.ndarray | None) -> None:
        if labels is None or len(set(labels.tolist())) < 2:
            raise ValueError(
                "Fusion learns its weights from two people or more, not one class."
            )
        names = dict(zip(labels.tolist(), labels.tolist(), strict=True))
        self.systems_ = [
            _trained(s, samples, labels).without_people(names) for s in self.systems
        ]
        rows = spread_over_people(labels, _MOST_IMAGES)
        held_out = [_held_out(s, samples[rows], labels[rows]) for s in self.systems]
        scores, y_true = zip(*held_out, strict=True)
        self.shapes_ = [_template_shape(s, samples[rows]) for s in self.systems_]
        self.calibrator_ = ScoreCalibrator(allow_missing=True)
        self.calibrator_.fit(np.transpose(scores), y_true[0])

    def prepare(self, X: Any) -> np.ndarray:
        given = self.validate(X)
        tables = [system.read(given) for system in self.systems_]
        return np.column_stack([table.column("sample") for table in tables])

    def make_template(
        self,
        samples: np.ndarray,
        label: Hashable = None,
        earlier: np.ndarray | None = None,
    ) -> np.ndarray:
        parts = self.unpack(earlier)
        for k, system in enumerate(self.systems_):
            if len(own := _present(samples[:, k])[1]):
                parts[k] = system.verifier_.make_template(own, label, parts[k])
        return self.pack(parts)

    def add_templates(self, templates: np.ndarray, starts: np.ndarray) -> np.ndarray:
        owner = np.searchsorted(starts, np.arange(len(templates)), "right") - 1
        sums = np.zeros((len(starts), templates.shape[1]), templates.dtype)
        parts = zip(self.systems_, self._split(templates), self._columns(), strict=True)
        for system, (has, own), columns in parts:
            people, firsts = np.unique(owner[has], return_index=True)
            if len(people):
                added = system.verifier_.add_templates(own, firsts).reshape(
                    len(people), -1
                )
                sums[people, columns] = np.column_stack([np.ones(len(people)), added])
        return sums

    def compare(
        self,
        samples: np.ndarray,
        templates: np.ndarray,
        labels: np.ndarray | None = None,
    ) -> np.ndarray:
        scores = np.full((len(samples), len(templates), len(self.systems_)), -np.inf)
        for k, (has, own) in enumerate(self._split(templates)):
            rows, probes = _present(samples[:, k])
            if len(rows) and len(own):
                names = None if labels is None else labels[has]
                verifier = self.systems_[k].verifier_
                scores[..., k][np.ix_(rows, has)] = verifier.compare(probes, own, names)
        fused = self.calibrator_.decision_function(scores.reshape(-1, scores.shape[2]))
        return fused.reshape(scores.shape[:2])

    def quality(self, samples: np.ndarray) -> np.ndarray:
        best = np.zeros(len(samples))
        for system, column in zip(self.systems_, samples.T, strict=True):
            rows, own = _present(column)
            if len(rows):
                best[rows] = np.maximum(best[rows], system.verifier_.quality(own))
        return best

    def forget(self, labels: np.ndarray) -> None:
        for system in self.systems_:
            system.verifier_.forget(labels)

    def relabel(self, names: Mapping[Hashable, Hashable]) -> None:
        for system in self.systems_:
            system.verifier_.relabel(names)

    def pack(self, parts: Sequence[np.ndarray | None]) -> np.ndarray:
        """Make one template of the systems' own.

        Parameters
        ----------
        parts : list of ndarray or None
            One for each system.

        Returns
        -------
        ndarray of shape (n_values,)
            The joint template, in float32.
        """
        columns = self._columns()
        template = np.zeros(columns[-1].stop, np.float32)
        for part, where in zip(parts, columns, strict=True):
            if part is not None:
                template[where] = np.append(np.float32(1), part)
        return template

    def unpack(self, template: np.ndarray | None) -> list[np.ndarray | None]:
        """Undo :meth:`pack`.

        Parameters
        ----------
        template : ndarray of shape (n_values,), or None
            One person's.

        Returns
        -------
        list of ndarray or None
            Each system's template, or None where it has none.
        """
        if template is None:
            return [None] * len(self.systems_)
        return [own[0] if len(own) else None for _, own in self._split(template[None])]

    def _columns(self) -> list[slice]:
        ends = np.cumsum(
            [0, *(1 + math.prod(shape) for shape in self.shapes_)]
        ).tolist()
        return list(map(slice, ends, ends[1:]))

    def _split(self, templates: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return, for each system, who has a template, and those templates."""
        parts = []
        for columns, shape in zip(self._columns(), self.shapes_, strict=True):
            has, own = templates[:, columns.start] > 0, templates[:, columns][:, 1:]
            parts.append((has, (own if has.all() else own[has]).reshape(-1, *shape)))
        return parts


def _present(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows in which a system has a sample, and those samples."""
    rows = np.flatnonzero([sample is not None for sample in column])
    return rows, stack_rows(column[rows])


def _trained(
    system: FaceVerifier, samples: np.ndarray, labels: np.ndarray
) -> FaceVerifier:
    if system.pretrained:
        return system.without_people()
    return clone(system).fit_background(samples, labels)


def _template_shape(system: FaceVerifier, samples: np.ndarray) -> tuple[int, ...]:
    tables = (system.read(samples[i : i + 1]).found for i in range(len(samples)))
    return system.verifier_.make_template(next(filter(None, tables)).samples).shape


def _held_out(
    system: FaceVerifier, samples: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a system's scores on trials that it was not trained on.

    The trials are the same for every system. Their labels follow.
    """
    from .._folds import OpenSetKFold  # Slow to import.

    # Faces are found once, and a pretrained system describes them once.
    table = system.read(samples)
    found, faces = table.is_found, table.column("face")
    folds = OpenSetKFold(min(_N_FOLDS, len(set(labels.tolist()))))
    scores, y_true = [], []
    for train, test in folds.split(samples, labels):
        classes, train = np.unique(labels[train]), train[found[train]]
        model = _trained(system, faces[train], labels[train])
        described = table if system.pretrained else model.read(faces)
        people, groups = group_rows(labels[train])
        enrolments = zip(groups, people.tolist(), strict=True)
        templates = model.make_templates(
            [(described.take(train[rows]), name, None) for rows, name in enrolments]
        )
        matrix = np.full((len(test), len(classes)), -np.inf)
        probes = described.take(test).samples
        cells = np.ix_(found[test], np.isin(classes, people))
        matrix[cells] = model.verifier_.compare(probes, templates, people)
        is_own = labels[test, None] == classes
        is_trial = is_own | ~is_own.any(axis=1, keepdims=True)
        scores.append(matrix[is_trial])
        y_true.append(is_own[is_trial])
    return np.concatenate(scores), np.concatenate(y_true)
