"""Set a threshold by cross-validation over people."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from .._parallel import parallel_map
from .._validation import group_rows
from ..metrics import Trials, threshold_at_far
from ..verification import (
    FaceVerifier,
    OperatingPoint,
    spread_over_people,
    trials_needed,
)

_N_FOLDS, _FEWEST_PEOPLE, _MOST_IMAGES = 4, 6, 600

# Strangers from the gallery's camera outscore a background from another by up to
# this share of the median genuine score, as measured between MUCT, ORL and BioID.
_CAMERA_MARGIN = 0.39

_ADVICE = (
    "Add other people's photos with --background DIR (one subfolder per person, "
    "best taken like yours) or --background orl, or enrol more people at once."
)


def cross_calibrate(
    model: FaceVerifier,
    faces: np.ndarray,
    labels: np.ndarray,
    is_own: np.ndarray,
    far: float,
) -> OperatingPoint:
    """Set the threshold for ``far`` from people and images held out of training.

    Each fold fits the background without a quarter of the people, and enrols
    everybody without one of their images. Those images make the genuine trials, and
    the held-out people claim everybody else. ``is_own`` marks the gallery's photos,
    as against a separate background's.
    """
    needed = trials_needed(far)
    most = max(_MOST_IMAGES, 3 * int(needed**0.5))
    own, others = np.flatnonzero(is_own), np.flatnonzero(~is_own)
    rows = own[spread_over_people(labels[own], most)]
    if len(others) and len(rows) < most:
        rows = np.append(
            rows, others[spread_over_people(labels[others], most - len(rows))]
        )
    faces, is_own = faces[rows], is_own[rows]
    people, groups = group_rows(labels[rows])
    n_trials = len(faces) * (len(people) - 1)
    if n_trials < needed or len(people) < _FEWEST_PEOPLE:
        raise ValueError(
            f"A threshold for a FAR of {100 * far:g}% needs at least {needed:,} "
            f"impostor trials among {_FEWEST_PEOPLE} or more people; these photos give "
            f"{n_trials:,} among {len(people)}. {_ADVICE}"
        )
    if len(faces) == len(people):
        raise ValueError(
            f"Nobody has a second photo to measure the FRR with. {_ADVICE}"
        )

    person = np.searchsorted(people, labels[rows])
    rng = np.random.default_rng(0)
    fold_of = rng.permutation(len(people)) % _N_FOLDS
    groups = [rng.permutation(group) for group in groups]

    def run(fold: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        is_probe = np.zeros(len(faces), bool)
        is_probe[[g[fold % len(g)] for g in groups if len(g) > 1]] = True
        is_stranger = fold_of[person] == fold
        background = ~is_probe & ~is_stranger
        fitted = clone(model).fit_background(faces[background], person[background])
        fitted.enroll(faces[~is_probe], person[~is_probe])
        shown = np.flatnonzero(is_probe | is_stranger)
        same = person[shown, None] == np.arange(len(people))
        row, claim = np.nonzero(
            np.where(same, is_probe[shown, None], is_stranger[shown, None])
        )
        return shown[row], claim, fitted.score_samples(faces[shown])[row, claim]

    folds = parallel_map(run, range(_N_FOLDS), model.n_jobs, "Setting the threshold")
    probe, claim, scores = map(np.concatenate, zip(*folds, strict=True))
    names = np.array([face.name for face in faces])
    trials = Trials(
        person[probe] == claim, scores, probe, person[probe], claim, names, people
    )
    return _operating_point(trials, is_own[probe] & np.isin(claim, person[is_own]), far)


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
    point = OperatingPoint.from_trials(trials, far, measured + _CAMERA_MARGIN * genuine)
    return replace(point, far=far, far_interval=(0.0, 1.0), far_measured=False)
