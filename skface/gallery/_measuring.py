"""Measure a pretrained recipe's error rates on the faces that a gallery stores.

Such a recipe's template of one face serves as a probe too. ``faces`` are those
templates, and ``owners`` their people, sorted.
"""

import math
from dataclasses import replace

import numpy as np

from .._validation import group_rows
from ..metrics import Trials
from ..verification import (
    BaseVerifier,
    FaceVerifier,
    OperatingPoint,
    far_curve,
    trials_needed,
)
from ._rates import has_curve, without_frr
from ._store import Store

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


def remeasure(store: Store, model: FaceVerifier, n_changed: int) -> None:
    """Store new operating points, if enough faces have changed since the last."""
    if not has_curve(model.operating_point_):
        return
    n_changed += store.get("n_changed")
    if n_changed < _STALE_SHARE * (store.get("n_measured") or 0):
        store.set(n_changed=n_changed)
        return
    owners, faces = store.sample_templates(_MOST_PEOPLE / max(store.count("people"), 1))
    points = _measure(model.verifier_, model.operating_point_, owners, faces)
    store.set_object("points", points)
    n_faces = store.count("faces")
    store.set(n_changed=0, n_measured=n_faces if n_faces > _ALWAYS else 0)


def _measure(
    verifier: BaseVerifier, curve: OperatingPoint, owners: np.ndarray, faces: np.ndarray
) -> tuple[OperatingPoint, OperatingPoint]:
    """Return the points for verify and for identify."""
    is_client = owners > 0
    clients, client_faces = owners[is_client], faces[is_client]
    measured = []
    if is_client.any():
        measured.append(_verify_point(verifier, curve, clients, client_faces))
    if not is_client.all():
        measured.append(_verify_point(verifier, curve, owners, faces))
    point = max(filter(None, measured), key=lambda p: p.threshold, default=curve)

    is_large = len(np.unique(clients)) >= _LARGE
    if point is curve or not is_large or len(clients) < trials_needed(curve.target_far):
        return point, point
    scores, log_fars = far_curve(_stranger_scores(verifier, clients, client_faces))
    log_fars = np.minimum(log_fars + math.log(_DOUBT), 0)
    return point, replace(point, tail_scores=scores, tail_log_fars=log_fars)


def _verify_point(
    verifier: BaseVerifier, curve: OperatingPoint, owners: np.ndarray, faces: np.ndarray
) -> OperatingPoint | None:
    """Let each face claim everybody, and its own person's other faces.

    Return None if that makes too few trials.
    """
    _, groups = group_rows(owners)
    groups = [groups[i] for i in _evenly(len(groups), _MOST_CLAIMS)]
    most = max(1, _MOST_PROBES // len(groups))
    picked = [rows[_evenly(len(rows), most)] for rows in groups]
    probes = np.concatenate(picked)
    if len(probes) * (len(groups) - 1) < trials_needed(curve.target_far):
        return None
    people = np.arange(len(groups))
    person = people.repeat([len(rows) for rows in picked])
    scores = verifier.compare(faces[probes], _add(verifier, faces, groups))

    has_others = np.array([len(groups[i]) > 1 for i in person])
    if has_others.any():
        tried, own = probes[has_others], person[has_others]
        others = [
            groups[i][groups[i] != probe][:most]
            for probe, i in zip(tried, own, strict=True)
        ]
        genuine = verifier.compare(faces[tried], _add(verifier, faces, others))
        scores[has_others, own] = genuine.diagonal()

    trials = Trials.from_scores(person, scores, people)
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
    templates = verifier.add_templates(faces, starts)
    probes = _evenly(len(faces), _MOST_PROBES)
    is_other = verifier.compare(templates[person[probes]], templates) < _DOUBLE
    is_other[np.arange(len(probes)), person[probes]] = False
    scores = verifier.compare(faces[probes], templates)[is_other]
    return np.sort(scores.astype(np.float32))


def _add(
    verifier: BaseVerifier, faces: np.ndarray, groups: list[np.ndarray]
) -> np.ndarray:
    """Return one template for each group of rows."""
    starts = np.cumsum([0, *map(len, groups[:-1])])
    return verifier.add_templates(faces[np.concatenate(groups)], starts)


def _evenly(n: int, most: int) -> np.ndarray:
    return np.linspace(0, n - 1, min(n, most)).round().astype(int)
