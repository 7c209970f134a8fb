"""The plots of a report, and the faces that it shows."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._plotting import literal
from ..alignment import FaceNormalizer
from ..metrics import (
    CMCDisplay,
    DETDisplay,
    EPCDisplay,
    OpenSetDisplay,
    ROCDisplay,
    ScoreDistributionDisplay,
    client_columns,
)
from ..photos import Face
from ._pairs import PAIR_SEPARATOR
from ._report import Picture, Report
from ._result import Figures, PairResult, Result, Results, SplitResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# So many letters of the groups' names fit side by side under a plot.
_AXIS_LETTERS = 45
_MOST_PICTURES = 10


def add_curves(report: Report, results: Results, prefix: str) -> None:
    """Overlay the systems' curves; for one system, the DET curves of its splits."""
    first = next(iter(results.values()))
    split_name = list(first.splits)[-1]
    is_alone = len(results) == 1
    reported = {name: result.reported for name, result in results.items()}
    labels = [None] if is_alone else list(results)

    title = "DET, with the operating point" if is_alone else f"DET, {split_name}"
    plot_det(report.axes("det", prefix + title), first.splits if is_alone else reported)

    ax = report.axes("roc", f"{prefix}ROC, {split_name}")
    for label, split in zip(labels, reported.values(), strict=True):
        ROCDisplay.from_predictions(*_scores(split), name=label, ax=ax)

    if len(first.splits) > 1:
        ax = report.axes("epc", f"{prefix}Expected performance")
        for label, result in zip(labels, results.values(), strict=True):
            evaluation, test = map(_scores, result.splits.values())
            EPCDisplay.from_predictions(*evaluation, *test, name=label, ax=ax)

    matrices = [identification_data(result) for result in results.values()]
    for stem, title, display in _identification_plots(matrices):
        ax = report.axes(stem, f"{prefix}{title}, {split_name}")
        for label, matrix in zip(labels, matrices, strict=True):
            display.from_predictions(*matrix, name=label, ax=ax)

    for number, (name, split) in enumerate(reported.items(), 1):
        stem = "scores" if is_alone else f"scores-{number}"
        ax = report.axes(stem, f"{prefix}Scores, {split_name if is_alone else name}")
        ScoreDistributionDisplay.from_predictions(
            *_scores(split), threshold=split.threshold, ax=ax
        )


def plot_det(ax: "Axes", splits: Mapping[str, SplitResult]) -> None:
    """Overlay named splits' DET curves, each with its operating point."""
    for name, split in splits.items():
        DETDisplay.from_predictions(
            *_scores(split), threshold=split.threshold, name=name, ax=ax
        )


def _scores(split: SplitResult) -> tuple[np.ndarray, np.ndarray]:
    return split.trials.y_true, split.trials.y_score


def identification_data(result: Result | PairResult) -> tuple[np.ndarray, ...]:
    """Return the reported split's ``y, scores, classes``, or nothing."""
    split = result.reported
    if isinstance(result, PairResult) or split.scores is None or split.y is None:
        return ()
    return split.y, split.scores, result.classes


def _identification_plots(matrices: list[tuple]) -> list[tuple[str, str, Any]]:
    """Return the stem, title and display of each plot that every system allows."""
    if not all(matrices):
        return []
    closed_set = "cmc", "Closed set", CMCDisplay
    if not all(_has_strangers(*matrix) for matrix in matrices):
        return [closed_set]
    return [closed_set, ("open-set", "Open set", OpenSetDisplay)]


def _has_strangers(y: np.ndarray, scores: np.ndarray, classes: np.ndarray) -> bool:
    return bool(np.isfinite(scores[client_columns(classes, y) < 0]).any())


def add_group_figures(
    report: Report, stem: str, title: str, systems: Mapping[str, Figures]
) -> None:
    """Plot each group's FAR and FRR with their intervals, for each system."""
    for kind in ("far", "frr"):
        names = sorted({name for groups in systems.values() for name in groups[kind]})
        if not names:
            continue
        ax = report.axes(f"{stem}-{kind}", f"{kind.upper()} by {title}")
        offsets = np.linspace(-0.4, 0.4, len(systems) + 2)[1:-1]
        for offset, (system, groups) in zip(offsets, systems.items(), strict=True):
            x = [names.index(name) + offset for name in groups[kind]]
            rates = [(r["rate"], *r["interval"]) for r in groups[kind].values()]
            rate, low, high = 100 * np.reshape(rates, (-1, 3)).T
            (dots,) = ax.plot(x, rate, "o", label=literal(system), clip_on=False)
            ax.vlines(x, low, high, color=dots.get_color())
        is_crowded = len(names) * max(map(len, names)) > _AXIS_LETTERS
        rotation = 90 if is_crowded else 0
        ax.set_xticks(range(len(names)), names, parse_math=False, rotation=rotation)
        ax.set(xlim=(-0.5, len(names) - 0.5), ylim=(0, min(ax.get_ylim()[1], 100)))
        ax.set_ylabel(f"{kind.upper()} (%), with its 95% interval")
        ax.grid(visible=True, axis="y", alpha=0.3)
        if len(systems) > 1:
            ax.legend(fontsize="small")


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
