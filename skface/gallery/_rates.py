"""Keep a gallery's thresholds true to the people who are in it."""

import math
from dataclasses import replace

import numpy as np

from ..metrics import Trials
from ..verification import BaseVerifier, OperatingPoint, far_curve, trials_needed
from ._store import Store

# Strangers from a camera that a trained recipe has not seen outscore others by up to
# this share of the gap between the median genuine and impostor scores.
_CAMERA_MARGIN = 0.39
# A few trials cannot show a rare score, so go this many deviations above their mean.
_DEVIATIONS, _FEWEST_TRIALS = 3, 6

# Between single photos of a person, this many times the gallery's FAR is allowed; or
# more, up to a limit, until only this share of genuine trials would fail.
_LENIENCE, _MOST_LENIENT, _HARD_SHARE = 5, 0.4, 0.02

# The people whose trials set verify's threshold, and identify's, and their photos.
_MOST_CLAIMS, _MOST_PEOPLE, _MOST_PROBES = 300, 4000, 2000
# A gallery of this many people may set identify's threshold by its own scores.
_LARGE = 50
# That rests on a dozen scores, so their FAR is taken to be this many times as high.
_DOUBT = 1.5
# Two names whose templates score this are one person or twins, and no strangers.
_DOUBLE = 0.7

# Above this many faces, the rates are measured again when this share has changed.
_ALWAYS, _STALE_SHARE = 1000, 0.02


def has_curve(point: OperatingPoint) -> bool:
    """Say whether a model's operating point is a pretrained recipe's, not measured."""
    return point.n_impostor == 0


def without_frr(point: OperatingPoint) -> OperatingPoint:
    """Forget genuine trials in which each face was only compared with itself."""
    nan, none = math.nan, np.empty(0)
    return replace(
        point, frr=nan, frr_interval=(nan, nan), n_genuine=0, genuine_quantiles=none
    )


def threshold_for(point: OperatingPoint, far: float) -> float:
    """Read another FAR's threshold off an operating point's curve."""
    return OperatingPoint.from_curve(
        point.tail_scores, point.tail_log_fars, far
    ).threshold


def lenient_threshold(point: OperatingPoint, first: OperatingPoint) -> float:
    """Return the score below which two single photos are unlike one person's."""
    far = _LENIENCE * point.target_far
    if first.n_genuine:  # A weaker recipe must not skip the photos that it finds hard.
        far = max(far, first.far_at(np.quantile(first.genuine_quantiles, _HARD_SHARE)))
    return min(threshold_for(point, min(far, _MOST_LENIENT)), point.threshold)


def camera_margin(genuine: float, impostor: float) -> float:
    """Return what to add to a threshold, given the median score of each kind."""
    return _CAMERA_MARGIN * max(genuine - impostor, 0)


def cautious_margin(point: OperatingPoint) -> float:
    """Return what to add for people whom a measured threshold does not cover."""
    if not point.far_measured:
        return 0.0  # It is cautious already.
    genuine = (
        np.median(point.genuine_quantiles) if point.n_genuine else 2 * point.threshold
    )
    return camera_margin(float(genuine), threshold_for(point, 0.5))


def later_margin(point: OperatingPoint, impostor: np.ndarray) -> tuple[float, str]:
    """Return the margin and standing of a later enrolment, from its own trials."""
    if len(impostor) >= trials_needed(point.target_far):
        own = np.quantile(impostor, 1 - point.target_far, method="higher")
        return max(float(own) - point.threshold, 0), "measured"
    margin = cautious_margin(point)
    if len(impostor) >= _FEWEST_TRIALS:
        own = impostor.mean() + _DEVIATIONS * impostor.std(ddof=1)
        margin = max(margin, float(own) - point.threshold)
    return margin, "cautious"


def remeasure(
    store: Store, verifier: BaseVerifier, curve: OperatingPoint, n_changed: int
) -> None:
    """Measure a pretrained recipe's rates on the stored faces, after a change."""
    if not has_curve(curve):
        return
    n_changed += store.get("n_changed")
    if n_changed < _STALE_SHARE * (store.get("n_measured") or 0):
        store.set(n_changed=n_changed)
        return
    (n_faces,) = store.db.execute("SELECT count(*) FROM faces").fetchone()
    (n_people,) = store.db.execute("SELECT count(*) FROM people").fetchone()
    # Multiplying by a large odd number shuffles people alike each time.
    share = _MOST_PEOPLE / max(n_people, 1)
    chosen = "(person * 2654435761 % 4294967296) < ?"
    owners, faces = store.templates(chosen, [share * 2**32])
    store.set_object("points", _measure(verifier, curve, owners, faces))
    store.set(n_changed=0, n_measured=n_faces if n_faces > _ALWAYS else 0)


def _measure(
    verifier: BaseVerifier, curve: OperatingPoint, owners: np.ndarray, faces: np.ndarray
) -> tuple[OperatingPoint, OperatingPoint]:
    """Return the points for verify and identify. A face's template is a probe too."""
    own = owners > 0
    groups = [(owners[own], faces[own])] if own.any() else []
    if not own.all():
        groups.append((owners, faces))
    points = [p for group in groups if (p := _verification(verifier, curve, *group))]
    if not points:
        return curve, curve
    point = max(points, key=lambda point: point.threshold)
    n_people = len(np.unique(owners[own]))
    if n_people < _LARGE or own.sum() < trials_needed(curve.target_far):
        return point, point
    scores, log_fars = far_curve(_stranger_scores(verifier, *groups[0]))
    log_fars = np.minimum(log_fars + math.log(_DOUBT), 0)
    return point, replace(point, tail_scores=scores, tail_log_fars=log_fars)


def _verification(
    verifier: BaseVerifier, curve: OperatingPoint, owners: np.ndarray, faces: np.ndarray
) -> OperatingPoint | None:
    """Let each face claim everybody, and its own person's other faces."""
    people, starts = np.unique(owners, return_index=True)
    ends = np.append(starts[1:], len(owners))
    some = _evenly(len(people), _MOST_CLAIMS)
    most = max(1, _MOST_PROBES // len(some))
    rows = [np.arange(starts[i], ends[i]) for i in some.tolist()]
    probes = np.concatenate([group[_evenly(len(group), most)] for group in rows])
    if len(probes) * (len(some) - 1) < trials_needed(curve.target_far):
        return None
    templates = verifier.add_templates(faces, starts)[some]
    scores = verifier.compare(faces[probes], templates)
    column = np.searchsorted(people[some], owners[probes])
    has_others = np.array([len(rows[i]) > 1 for i in column])
    if has_others.any():
        tried = np.flatnonzero(has_others)
        others = [rows[column[i]][rows[column[i]] != probes[i]][:most] for i in tried]
        firsts = np.cumsum([0, *map(len, others[:-1])])
        without = verifier.add_templates(faces[np.concatenate(others)], firsts)
        scores[tried, column[tried]] = verifier.compare(
            faces[probes[tried]], without
        ).diagonal()

    trials = Trials.from_scores(column, scores, np.arange(len(some)))
    if has_others.any():
        trials = trials.select(~trials.y_true | has_others[trials.probe])
    point = OperatingPoint.from_trials(trials, curve.target_far, curve.threshold)
    if not has_others.any():
        point = without_frr(point)
    rise = point.threshold - curve.threshold
    return replace(
        point, tail_scores=curve.tail_scores + rise, tail_log_fars=curve.tail_log_fars
    )


def _stranger_scores(
    verifier: BaseVerifier, owners: np.ndarray, faces: np.ndarray
) -> np.ndarray:
    """Return the sorted scores of some faces against everybody but their own person."""
    _, starts, person = np.unique(owners, return_index=True, return_inverse=True)
    templates, probes = (
        verifier.add_templates(faces, starts),
        _evenly(len(faces), _MOST_PROBES),
    )
    is_other = verifier.compare(templates[person[probes]], templates) < _DOUBLE
    is_other[np.arange(len(probes)), person[probes]] = False
    return np.sort(
        verifier.compare(faces[probes], templates)[is_other].astype(np.float32)
    )


def _evenly(n: int, most: int) -> np.ndarray:
    return np.linspace(0, n - 1, min(n, most)).round().astype(int)
