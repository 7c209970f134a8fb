"""The faces that a report shows: some from training, and the worst errors."""

import math
from pathlib import Path

import numpy as np

from ..alignment import FaceNormalizer
from ..photos import Face
from ._pairs import PAIR_SEPARATOR
from ._report import Picture, Report
from ._result import PairResult, Result, Results, SplitResult

_MOST_PICTURES = 10


def add_pictures(report: Report, results: Results) -> None:
    """Show training faces, and each system's worst errors or closest calls."""
    is_alone = len(results) == 1
    most = _MOST_PICTURES if is_alone else _MOST_PICTURES // 2
    for name, result in results.items():
        split = result.reported
        if split.X is None or not _is_picture(split.X[0]):
            continue
        system, order = "" if is_alone else f"{name}: ", ""
        if isinstance(result, Result):
            order = " (probe, then the client claimed)"
            if not report.pictures:
                report.pictures["Aligned training faces"] = _clients(*result.train)
        for genuine in (False, True):
            heading, worst = _worst_trials(split, genuine)
            report.pictures[system + heading + order] = [
                _trial_picture(result, split.X, trial) for trial in worst[:most]
            ]


def _clients(X: np.ndarray, y: np.ndarray) -> list[Picture]:
    """Show the first face of some clients, evenly spaced."""
    rows = np.unique(y, return_index=True)[1]
    step = math.ceil(len(rows) / _MOST_PICTURES)
    return [(_windows(X[row]), [y[row]]) for row in rows[::step]]


def _worst_trials(split: SplitResult, genuine: bool) -> tuple[str, np.ndarray]:
    """Return a heading, and one kind's errors or else closest calls, worst first."""
    trials = split.trials
    # How far each trial is on the wrong side of its threshold.
    excess = (trials.y_score - split.thresholds) * (-1 if genuine else 1)
    is_kind = trials.y_true == genuine
    wrong = is_kind & (split.accepted != genuine)
    shown = is_kind & np.isfinite(excess)
    error = "false reject" if genuine else "false accept"
    if (wrong & shown).any():
        heading, shown = f"Worst {error}s", wrong & shown
    elif wrong.any():
        heading = f"No {error} of a face that was found; the closest calls"
    else:
        heading = f"No {error}; the closest calls"
    worst = np.flatnonzero(shown)[np.argsort(-excess[shown])]
    # Each probe comes once, or one bad photo would fill the row.
    firsts = np.unique(trials.probe[worst], return_index=True)[1]
    return heading, worst[np.sort(firsts)]


def _trial_picture(result: Result | PairResult, X: np.ndarray, trial: int) -> Picture:
    trials = result.reported.trials
    probe = trials.probe[trial]
    subject, claim = trials.people[[trials.subject[trial], trials.claim[trial]]]
    if isinstance(result, PairResult):
        samples = X[result.pairs[probe]]
    else:
        train, clients = result.train
        samples = X[probe], train[np.argmax(clients == claim)]
    names = trials.probes[probe].split(PAIR_SEPARATOR)
    lines = [f"{subject} as {claim}: {trials.y_score[trial]:.3g}"]
    lines += ["/".join(Path(name).parts[-2:]) for name in names]
    return _windows(*samples), lines


def _is_picture(sample: Face | np.ndarray) -> bool:
    """Tell a face, or an array that is likely one, from vectors and bags."""
    if isinstance(sample, Face):
        return True
    shape = np.shape(sample)
    is_image = len(shape) == 2 or shape[2:] == (3,)
    return bool(is_image and 0.5 <= shape[0] / shape[1] <= 2 and np.min(sample) >= 0)


def _windows(*samples: Face | np.ndarray) -> np.ndarray:
    """Align each sample alone, since only some may have eyes."""
    normalizer = FaceNormalizer((100, 80), eye_distance=0.45, eye_level=0.38)
    return np.concatenate([normalizer.fit_transform([sample]) for sample in samples])
