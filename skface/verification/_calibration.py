"""Turn a false-accept rate into a threshold, with no trials from the user."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import BaseEstimator, clone

from .._options import option
from .._parallel import parallel_map
from .._validation import check_count, check_positive, group_rows
from ..metrics import Trials
from ..photos import sample_names
from ._background import spread_over_people
from ._operating_point import USUAL_FAR, OperatingPoint, far_curve, trials_needed

if TYPE_CHECKING:
    from ._face_verifier import FaceVerifier

_FEWEST_PEOPLE, _MOST_IMAGES = 6, 600

# Two names are one person, or twins, if their mean score is above the median
# impostor's by this share of the gap, and by so many deviations. See the section
# `twins` of benchmarks/gallery.py.
_TWIN_SHARE, _TWIN_DEVIATIONS = 0.7, 3


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """What :meth:`Calibration.cross_validate` found.

    Parameters
    ----------
    operating_point : OperatingPoint
        The threshold and its error rates.
    models : list of FaceVerifier
        Each fold's model, with nobody enrolled.
    folds : dict
        For each person, the fold whose model was not trained on them. One who is
        missing was in no fold's training.

    See Also
    --------
    Calibration : Makes it.

    Examples
    --------
    >>> from skface import CosineVerifier, FaceVerifier
    >>> X, y = np.random.default_rng(0).normal(size=(36, 5)), np.arange(36) // 3
    >>> model = FaceVerifier(None, CosineVerifier())
    >>> len(Calibration().cross_validate(model, X, y).models)
    4
    """

    operating_point: OperatingPoint
    models: list["FaceVerifier"]
    folds: dict[object, int]


class Calibration(BaseEstimator):
    """How a :class:`FaceVerifier` sets its threshold when it is fitted.

    Where the verifier has a curve from scores to FARs, as that of "sface" has, the
    threshold is read off it. Any other system is cross-validated over the people that
    it is fitted on.

    Parameters
    ----------
    far : float, default=0.01
        The share of impostors to accept. Cross-validation needs ``3 / far`` impostor
        trials among six or more people.
    n_folds : int, default=4
        Each fold is trained without so large a part of the people.
    margin : float, default=0.45
        To a trained system, two photos from an unfamiliar camera look alike. So
        clients who are enrolled later face a threshold that is higher by this share
        of the gap between the median genuine and impostor scores. It is the least
        tried that keeps the FAR in the section ``trained`` of
        ``benchmarks/gallery.py``.

    See Also
    --------
    FaceVerifier.calibrate : Sets the threshold on trials of your own.
    Gallery : Gives its model one.

    Examples
    --------
    >>> from skface import CosineVerifier, FaceVerifier
    >>> rng, y = np.random.default_rng(0), np.arange(36) // 3
    >>> X = rng.normal(size=(12, 50))[y] + rng.normal(0, 0.5, (36, 50))
    >>> model = FaceVerifier(None, CosineVerifier(), calibration=Calibration(0.05))
    >>> model.fit(X, y).verify(X[[0, 3]], 0).tolist()
    [True, False]
    """

    def __init__(
        self, far: float = USUAL_FAR, *, n_folds: int = 4, margin: float = 0.45
    ) -> None:
        self.far = far
        self.n_folds = n_folds
        self.margin = margin

    def from_curve(self, scores: np.ndarray, fars: np.ndarray) -> OperatingPoint:
        """Read the threshold off a verifier's curve.

        Parameters
        ----------
        scores, fars : ndarray of shape (n_points,)
            Rising thresholds, and the FAR at each.

        Returns
        -------
        OperatingPoint
            The threshold for ``far``.
        """
        return OperatingPoint.from_curve(scores, np.log(fars), self.far)

    def cross_validate(
        self,
        model: "FaceVerifier",
        faces: np.ndarray,
        labels: np.ndarray,
        is_client: np.ndarray | None = None,
    ) -> CrossValidation:
        """Set the threshold on people and images that are held out of training.

        Each fold fits the background without some of the people, and enrols everybody
        without one of their images. Those images make the genuine trials, and the
        held-out people claim everybody else.

        Parameters
        ----------
        model : FaceVerifier
            One that is fitted or pretrained is used as it is.
        faces : ndarray of shape (n_samples, ...)
            Faces that have been found.
        labels : ndarray of shape (n_samples,)
            Who is in each.
        is_client : ndarray of shape (n_samples,), optional
            False for other people's faces, which may be from another camera. Their
            impostor trials count only if the clients' own are too few, and the FAR is
            then not called measured.

        Returns
        -------
        CrossValidation
            The threshold, and the folds' models.
        """
        n_folds, needed = (
            check_count(self.n_folds, "n_folds", 2),
            trials_needed(self.far),
        )
        is_client = np.ones(len(faces), bool) if is_client is None else is_client
        rows = _some_rows(labels, is_client, max(_MOST_IMAGES, 3 * int(needed**0.5)))
        faces, is_client = faces[rows], is_client[rows]
        people, person = np.unique(labels[rows], return_inverse=True)
        n_trials = len(faces) * (len(people) - 1)
        if n_trials < needed or len(people) < _FEWEST_PEOPLE:
            raise ValueError(
                f"A threshold for a FAR of {100 * self.far:g}% needs at least "
                f"{needed:,} impostor trials among {_FEWEST_PEOPLE} or more people; "
                f"these photos give {n_trials:,} among {len(people)}. Enrol more "
                "people at once, add other people's photos with "
                f"{option('background', 'DIR')} (one subfolder per person, best taken "
                f"like yours), or use {option('recipe', 'sface')}."
            )

        rng = np.random.default_rng(0)
        fold_of = rng.permutation(len(people)) % n_folds
        repeats = [rng.permutation(g) for g in group_rows(person)[1] if len(g) > 1]
        splits = [
            (fold_of[person] == fold, [group[fold % len(group)] for group in repeats])
            for fold in range(n_folds)
        ]
        task = partial(_run_fold, model, faces, person)
        results = parallel_map(task, splits, model.n_jobs, "Setting the threshold")
        models, *columns = zip(*results, strict=True)
        probe, claim, scores = map(np.concatenate, columns)
        trials = Trials(
            y_true=person[probe] == claim,
            y_score=scores,
            probe=probe,
            subject=person[probe],
            claim=claim,
            probes=sample_names(faces),
            people=people,
        )
        folds = dict(zip(people.tolist(), fold_of.tolist(), strict=True))
        among_clients = is_client[probe] & np.isin(claim, person[is_client])
        point = self._operating_point(trials, among_clients)
        return CrossValidation(point, list(models), folds)

    def margin_above(self, point: OperatingPoint) -> float:
        """Return what is added to the threshold of a client whom it does not cover.

        Parameters
        ----------
        point : OperatingPoint
            A trained system's.

        Returns
        -------
        float
            The margin, in the units of the scores.
        """
        return check_positive(self.margin, "margin", or_zero=True) * point.gap

    def _operating_point(
        self, trials: Trials, among_clients: np.ndarray
    ) -> OperatingPoint:
        needed, is_impostor = trials_needed(self.far), ~trials.y_true
        is_measured = (among_clients & is_impostor).sum() >= needed
        if is_measured:
            trials = trials.select(among_clients | trials.y_true)
        if trials.y_true.any():
            point = OperatingPoint.from_trials(_without_twins(trials), self.far)
        else:
            curve = far_curve(np.sort(trials.y_score))
            point = OperatingPoint.from_curve(*curve, self.far)
            point = replace(point, n_impostor=len(trials.y_score), far_measured=True)
        return point if is_measured else point.unmeasured()


def _some_rows(labels: np.ndarray, is_client: np.ndarray, most: int) -> np.ndarray:
    """Pick the clients' rows first, and then the others'."""
    rows = np.empty(0, int)
    for group in np.flatnonzero(is_client), np.flatnonzero(~is_client):
        if len(group):
            picked = spread_over_people(labels[group], most - len(rows))
            rows = np.append(rows, group[picked])
    return rows


def _run_fold(
    model: "FaceVerifier",
    faces: np.ndarray,
    person: np.ndarray,
    split: tuple[np.ndarray, list[int]],
) -> tuple["FaceVerifier", np.ndarray, np.ndarray, np.ndarray]:
    """Return a fold's model, and the probe, the claim and the score of each trial."""
    is_stranger, probes = split
    is_probe = np.isin(np.arange(len(faces)), probes)
    if model.is_ready:
        enrolled = model.without_people()
    else:
        train = ~is_probe & ~is_stranger
        enrolled = clone(model).fit_background(faces[train], person[train])
    enrolled.enroll(faces[~is_probe], person[~is_probe])
    shown = np.flatnonzero(is_probe | is_stranger)
    is_own = person[shown, None] == enrolled.classes_
    is_trial = np.where(is_own, is_probe[shown, None], is_stranger[shown, None])
    row, claim = np.nonzero(is_trial)
    scores = enrolled.score_samples(faces[shown])[is_trial]
    return enrolled.without_people(), shown[row], claim, scores


def _without_twins(trials: Trials) -> Trials:
    """Stop two people who score as one from setting everybody's threshold.

    Their impostor trials get the median score, so that the number of trials stands.
    """
    scores, is_impostor = trials.y_score, ~trials.y_true
    median, one_deviation_up = np.quantile(scores[is_impostor], [0.5, 0.84])
    gap = np.median(scores[trials.y_true]) - median
    most = median + max(
        _TWIN_SHARE * gap, _TWIN_DEVIATIONS * (one_deviation_up - median)
    )
    first, second = np.sort([trials.subject, trials.claim], axis=0)
    pair = np.unique(first * len(trials.people) + second, return_inverse=True)[1]
    means = np.bincount(pair, scores) / np.bincount(pair)
    return replace(
        trials, y_score=np.where(is_impostor & (means[pair] > most), median, scores)
    )
