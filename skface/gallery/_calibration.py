"""Set a threshold by cross-validation over people."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from .._parallel import parallel_map
from .._validation import group_rows
from ..metrics import Trials, threshold_at_far
from ..photos import sample_names
from ..verification import (
    FaceVerifier,
    OperatingPoint,
    spread_over_people,
    trials_needed,
)
from ._rates import camera_margin, without_frr

_N_FOLDS, _FEWEST_PEOPLE, _MOST_IMAGES = 4, 6, 600

_ADVICE = (
    "Enrol more people at once, add other people's photos with background='DIR' (one "
    "subfolder per person, best taken like yours), or use recipe='sface'."
)


def cross_calibrate(
    model: FaceVerifier,
    faces: np.ndarray,
    labels: np.ndarray,
    far: float,
) -> OperatingPoint:
    """Set the threshold for ``far`` from people and images held out of training.

    Each fold fits the background without a quarter of the people, and enrols
    everybody without one of their images. Those images make the genuine trials, and
    the held-out people claim everybody else. Negative labels mark a separate
    background. A model that is already fitted stays as it is in every fold.
    """
    needed = trials_needed(far)
    rows = _some_rows(labels, max(_MOST_IMAGES, 3 * int(needed**0.5)))
    faces, labels = faces[rows], labels[rows]
    is_own = labels > 0
    people, groups = group_rows(labels)
    n_trials = len(faces) * (len(people) - 1)
    if n_trials < needed or len(people) < _FEWEST_PEOPLE:
        raise ValueError(
            f"A threshold for a FAR of {100 * far:g}% needs at least {needed:,} "
            f"impostor trials among {_FEWEST_PEOPLE} or more people; these photos give "
            f"{n_trials:,} among {len(people)}. {_ADVICE}"
        )
    has_genuine = len(faces) > len(people)
    if not (has_genuine or is_own.all()):
        raise ValueError(f"Nobody has a second photo to set a margin by. {_ADVICE}")

    person = np.searchsorted(people, labels)
    rng = np.random.default_rng(0)
    fold_of = rng.permutation(len(people)) % _N_FOLDS
    groups = [rng.permutation(group) for group in groups]

    def run(fold: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the probe, the claim and the score of each of a fold's trials."""
        is_probe = np.zeros(len(faces), bool)
        is_probe[[g[fold % len(g)] for g in groups if len(g) > 1]] = True
        is_stranger = fold_of[person] == fold
        background = ~is_probe & ~is_stranger
        if hasattr(model, "verifier_"):
            fitted = model.without_people()
        else:
            fitted = clone(model).fit_background(faces[background], person[background])
        fitted.enroll(faces[~is_probe], person[~is_probe])
        shown = np.flatnonzero(is_probe | is_stranger)
        same = person[shown, None] == np.arange(len(people))
        # With no second photos, a face's claim on itself stands in for a genuine one.
        is_genuine = is_probe[shown, None] | (not has_genuine)
        is_trial = np.where(same, is_genuine, is_stranger[shown, None])
        row, claim = np.nonzero(is_trial)
        return shown[row], claim, fitted.score_samples(faces[shown])[is_trial]

    folds = parallel_map(run, range(_N_FOLDS), model.n_jobs, "Setting the threshold")
    probe, claim, scores = map(np.concatenate, zip(*folds, strict=True))
    names = sample_names(faces)
    trials = Trials(
        person[probe] == claim, scores, probe, person[probe], claim, names, people
    )
    among_own = is_own[probe] & np.isin(claim, person[is_own])
    point = _operating_point(trials, among_own, far)
    return point if has_genuine else without_frr(point)


def _some_rows(labels: np.ndarray, most: int) -> np.ndarray:
    """Pick the gallery's own rows first, and then the background's."""
    rows = np.empty(0, int)
    for group in np.flatnonzero(labels > 0), np.flatnonzero(labels < 0):
        if len(group):
            picked = spread_over_people(labels[group], most - len(rows))
            rows = np.append(rows, group[picked])
    return rows


def _operating_point(
    trials: Trials, among_own: np.ndarray, far: float
) -> OperatingPoint:
    """Trust the trials among the gallery's own people over the background's.

    Photos from one camera resemble each other more than they resemble a background
    from another, so the background's trials can understate the FAR fifty-fold.
    """
    if (among_own & ~trials.y_true).sum() >= trials_needed(far):
        return OperatingPoint.from_trials(trials.select(among_own | trials.y_true), far)
    groups = filter(np.any, (trials.y_true, trials.y_true & among_own))
    genuine = max(float(np.median(trials.y_score[g])) for g in groups)
    measured = threshold_at_far(trials.y_true, trials.y_score, far)
    margin = camera_margin(genuine, float(np.median(trials.y_score[~trials.y_true])))
    point = OperatingPoint.from_trials(trials, far, measured + margin)
    return replace(point, far=far, far_interval=(0.0, 1.0), far_measured=False)
