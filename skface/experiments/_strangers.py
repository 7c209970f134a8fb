"""Measure the FAR within groups, on photos of different people."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.base import BaseEstimator, clone

from .._validation import group_rows
from ..detection import FaceTable
from ..photos import sample_names
from ..verification import USUAL_FAR, FaceVerifier, spread_over_people, trials_needed
from ._data import Data
from ._grouping import group_labels, group_title
from ._plots import add_group_figures
from ._report import Report
from ._result import Figures
from ._result_report import by_system, no_face_notes, stems
from ._table import Table, percent, percent_within, rate_columns

# A group's pairs are those among at most so many of its photos.
_MOST_PHOTOS, _N_RESAMPLES = 3000, 1000

_NOTE = (
    "Every two photos of different people in a group make a trial. Brackets hold 95% "
    "intervals, from a bootstrap over people."
)


def report_strangers(
    title: str,
    models: Mapping[str, BaseEstimator],
    data: Data,
    by: Sequence[str],
    far: float | None,
    draw: bool,
) -> Report:
    """Report each system's FAR among everybody, and within each grouping's groups."""
    names = sample_names(data.faces)
    groupings = {group_title(c): group_labels(c, data.attributes, names) for c in by}
    groupings = {"everybody": np.full(len(names), "all")} | groupings
    systems = {name: _measure(models[name], data, groupings, far) for name in models}
    report = Report(
        title, {"systems": systems} if len(systems) > 1 else systems[next(iter(models))]
    )
    report.notes += by_system({name: _notes(systems[name]) for name in systems})
    for stem, heading in zip(stems(groupings), groupings, strict=True):
        groups = {name: figures["groups"][heading] for name, figures in systems.items()}
        report.tables.append(_table(f"by-{stem}", heading, groups))
        if draw and heading != "everybody":
            add_group_figures(report, f"by-{stem}", heading, groups)
    return report


def _measure(
    model: BaseEstimator,
    data: Data,
    groupings: Mapping[str, np.ndarray],
    far: float | None,
) -> Figures:
    """Use a system's own threshold; one that must learn takes half of the people."""
    if not isinstance(model, FaceVerifier):
        raise TypeError(
            "Photos of strangers enrol nobody, so the system must be a FaceVerifier, "
            "not "
            f"{type(model).__name__}."
        )
    people = np.unique(data.subjects, return_inverse=True)[1]
    rows = np.arange(len(people))
    if not model.is_ready:
        is_trained = (
            np.random.default_rng(0).permutation(people.max() + 1)[people] % 2 == 0
        )
        model = clone(model).fit_background(data.faces[is_trained], people[is_trained])
        rows = rows[~is_trained]
    model = model.without_people()
    table = model.read(model.validate(data.faces[rows])).require(2)
    rows, faces = rows[table.is_found], table.found

    if has_threshold := hasattr(model, "operating_point_"):
        point = model.operating_point_.at(far)
        threshold, far = point.threshold, point.target_far
    else:
        far = USUAL_FAR if far is None else far
        scores, _ = _scores(model, faces, people[rows])
        scores = scores[np.isfinite(scores)]
        if len(scores) < 2 * trials_needed(far):
            raise ValueError(
                f"These photos make too few pairs for a FAR of {percent(far)}."
            )
        threshold = float(np.quantile(scores, 1 - far, method="higher"))

    groups: Figures = {}
    for heading, labels in groupings.items():
        rates = {}
        for label, members in zip(*group_rows(labels[rows]), strict=True):
            if label and len(set(people[rows[members]])) > 1:
                scores, who = _scores(model, faces.take(members), people[rows[members]])
                rates[str(label)] = _rate(scores, who, threshold)
        groups[heading] = {"far": rates, "frr": {}}
    return {
        "threshold": threshold,
        "target_far": far,
        "is_own_threshold": has_threshold,
        "n_trained": len(people) - len(table),
        "no_face": list(table.failures),
        "groups": groups,
    }


def _scores(
    model: FaceVerifier, faces: FaceTable, people: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores of all pairs, NaN within a person, and each face's person."""
    rows = spread_over_people(people, _MOST_PHOTOS)
    samples, people, verifier = faces.take(rows).samples, people[rows], model.verifier_
    templates = [verifier.make_template(samples[i : i + 1]) for i in range(len(rows))]
    scores = verifier.compare(samples, np.array(templates))
    return np.where(people[:, None] != people, scores, np.nan), people


def _rate(scores: np.ndarray, people: np.ndarray, threshold: float) -> Figures:
    """Return the share accepted, with its interval from a Bayesian bootstrap."""
    distinct, person = np.unique(people, return_inverse=True)
    rng = np.random.default_rng(0)
    weights = rng.standard_exponential((len(distinct), _N_RESAMPLES), np.float32)[
        person
    ]
    is_accepted, is_trial = scores >= threshold, np.isfinite(scores)
    accepted, tried = (
        np.sum(m @ weights * weights, axis=0) for m in (is_accepted, is_trial)
    )
    low, high = np.quantile(accepted / tried, [0.025, 0.975]).tolist()
    n_trials = int(is_trial.sum()) // 2
    return {
        "rate": float(is_accepted.sum() / is_trial.sum()),
        "interval": (low, high or min(3 / n_trials, 1)),
        "n_trials": n_trials,
        "n_people": len(distinct),
    }


def _notes(figures: Figures) -> list[str]:
    source = (
        "the system's own" if figures["is_own_threshold"] else "set on all pairs here"
    )
    far = percent(figures["target_far"])
    note = f"Threshold {figures['threshold']:.4g}, {source}, for a FAR of {far}."
    if figures["n_trained"]:
        note += (
            f" It was trained on {figures['n_trained']:,} photos, which make no trials."
        )
    return [note, *no_face_notes(figures["no_face"], "They are left out.")]


def _table(name: str, heading: str, systems: Mapping[str, Figures]) -> Table:
    rows, records = [], []
    for system, groups in systems.items():
        for group, rate in groups["far"].items():
            cell = percent_within(rate["rate"], rate["interval"])
            rows.append([system, group, f"{rate['n_people']:,}", cell])
            record = {"system": system, "group": group, "n_people": rate["n_people"]}
            records.append(record | rate_columns("far", rate["rate"], rate["interval"]))
    header, start = (
        ["System", "Group", "People", "FAR within the group"],
        len(systems) == 1,
    )
    title = "Everybody" if heading == "everybody" else f"By {heading}"
    return Table(
        name, title, header[start:], [row[start:] for row in rows], _NOTE, records
    )
