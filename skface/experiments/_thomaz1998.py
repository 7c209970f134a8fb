"""The figures of Thomaz, Feitosa and Veiga (1998)."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._parallel import parallel_map
from .._validation import check_count, group_rows
from ..alignment import FaceNormalizer
from ..detection import EyeLocator
from ..features import Eigenfaces, EigenfacesDisplay, ReconstructionDisplay
from ..identification import CentroidClassifier, RBFClassifier
from ._data import EYES, Data
from ._report import Report, report_outputs
from ._result_report import no_face_notes
from ._table import Table, csv_text, percent
from ._thomaz1998_claims import SHOWN, add_claims

_N_EIGENFACES = [10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90]
_MIXTURES = {k: f"RBF mixture, K={k}" for k in (25, 30, 40, 50, 60, 70, 80)}
_CITATION = (
    'C. E. Thomaz, R. Q. Feitosa and Á. Veiga, "Design of radial basis function '
    'network as classifier in face recognition using eigenfaces", Brazilian Symposium '
    "on Neural Networks, 1998."
)
_N_TRAIN, _N_TEST = 7, 3
_FEWEST_PEOPLE = 13  # Their training images are enough for the most eigenfaces.
_STATISTICS: dict[str, tuple[str, Any]] = {
    "mean": ("Figure 2. Mean recognition rate", np.mean),
    "std": ("Figure 3. Standard deviation", partial(np.std, ddof=1)),
    "min": ("Figure 4. Lowest recognition rate", np.min),
}


def reproduce_thomaz1998(
    data: Data, out: Path, *, n_people: int = 25, n_splits: int = 25, seed: int = 0
) -> Report:
    """Make the paper's Figures 2 to 5, and set its claims beside the results.

    Parameters
    ----------
    data : Data
        The faces; the paper's are ORL.
    out : Path
        The folder to write to.
    n_people : int, default=25
        Take the first so many people who have ten images.
    n_splits : int, default=25
        Each split draws seven images of a person to train on, and three to test.
    seed : int, default=0
        Seeds the splits and the networks.

    Returns
    -------
    report : Report
        The report, with its ``tables``, its ``notes`` and the numbers in ``results``.

    References
    ----------
    .. [1] C. E. Thomaz, R. Q. Feitosa and Á. Veiga, "Design of radial basis function
       network as classifier in face recognition using eigenfaces", SBRN, 1998.
    """
    outputs = report_outputs(out, ["thomaz1998", data.source], [Path(data.name)])
    check_count(n_people, "n_people", _FEWEST_PEOPLE)
    check_count(n_splits, "n_splits", 2)
    people, no_face = _load_people(data, n_people)
    seeds = np.random.default_rng(seed).integers(2**31, size=n_splits).tolist()
    runs = parallel_map(partial(_one_split, people), seeds, name="Splits")
    by_split, neurons = zip(*runs, strict=True)
    rates = {name: np.array([run[name] for run in by_split]) for name in by_split[0]}

    title = f"Thomaz, Feitosa and Veiga (1998) on {data.label}"
    report = Report(title, {"n_eigenfaces": _N_EIGENFACES})
    _add_rates(report, rates)
    _add_neurons(report, np.array(neurons))
    _add_mixture_sizes(report, rates)
    report.results |= {
        "data": data.name,
        "synthetic": data.kind == "synthetic",
        "eyes": data.eyes,
        "n_people": n_people,
        "n_splits": n_splits,
        "seed": seed,
        "no_face": no_face,
    }
    report.notes += [
        _CITATION,
        f"{n_people} people, {n_splits} random splits of 7 training and 3 test images.",
        EYES[data.eyes],
        *no_face_notes(no_face, "They are left out."),
    ]
    if data.kind != "orl" or n_people != 25:
        report.notes.append(
            "The paper's values are for 25 people of ORL, whom it does not name."
        )
    add_claims(report)
    _add_faces(report, people)
    report.texts["rates.csv"] = _rates_csv(rates)
    report.write(outputs)
    return report


def _load_people(data: Data, n_people: int) -> tuple[list[np.ndarray], list[str]]:
    """Return each chosen person's windows, and the images that have no face."""
    faces, found = data.faces, np.ones(len(data.faces), bool)
    if data.eyes == "auto":
        faces, found = EyeLocator().locate(faces)
    groups = sorted(group_rows(data.subjects[found])[1], key=lambda rows: rows[0])
    groups = [rows for rows in groups if len(rows) >= _N_TRAIN + _N_TEST]
    if len(groups) < n_people:
        raise ValueError(
            f"The experiment needs {n_people} people with ten images each, and "
            f"{data.name} has {len(groups)}. Ask for fewer people."
        )
    normalizer, usable = FaceNormalizer((64, 64)), faces[found]
    people = [normalizer.fit_transform(usable[rows]) for rows in groups[:n_people]]
    return people, [face.name for face in faces[~found]]


def _one_split(
    people: list[np.ndarray], seed: int
) -> tuple[dict[str, list[float]], list[int]]:
    """Return the rates, and the neurons selected, per number of eigenfaces."""
    rng = np.random.default_rng(seed)
    drawn = np.array(
        [rng.permutation(images)[: _N_TRAIN + _N_TEST] for images in people], float
    )
    train, test = (np.concatenate(part) for part in np.split(drawn, [_N_TRAIN], axis=1))
    y_train, y_test = (np.arange(len(people)).repeat(n) for n in (_N_TRAIN, _N_TEST))
    eigenfaces = Eigenfaces(_N_EIGENFACES[-1]).fit(train)
    train, test = eigenfaces.transform(train), eigenfaces.transform(test)
    forward = RBFClassifier("forward", random_state=seed)
    classifiers = {
        "Euclidean": CentroidClassifier(),
        "Mahalanobis": CentroidClassifier("mahalanobis"),
        "RBF forward": forward,
    }
    for k, name in _MIXTURES.items():
        classifiers[name] = RBFClassifier("mixture", k, random_state=seed)
    rates: dict[str, list[float]] = {name: [] for name in classifiers}
    neurons = []
    for m in _N_EIGENFACES:
        for name, classifier in classifiers.items():
            classifier.fit(train[:, :m], y_train)
            rates[name].append(classifier.score(test[:, :m], y_test))
        neurons.append(forward.n_hidden_)
    return rates, neurons


def _add_rates(report: Report, rates: dict[str, np.ndarray]) -> None:
    """Add Figures 2 to 4, from each classifier's (n_splits, n_sizes) rates."""
    summary: dict[str, dict[str, list[float]]] = {name: {} for name in rates}
    report.results["rates"] = summary
    for number, (key, (heading, reduce)) in enumerate(_STATISTICS.items(), 2):
        curves = {name: reduce(table, axis=0) for name, table in rates.items()}
        for name, curve in curves.items():
            summary[name][key] = curve.tolist()
        columns = {name: map(percent, curves[name]) for name in SHOWN}
        report.tables.append(_table(f"table-{number}", heading, columns))
        ax = report.axes(f"figure-{number}", heading)
        for name, marker in zip(SHOWN, "s^vo", strict=True):
            ax.plot(_N_EIGENFACES, 100 * curves[name], marker=marker, label=name)
        ax.set(xlabel="Eigenfaces", ylabel="%")
        ax.legend(fontsize="small")


def _add_neurons(report: Report, neurons: np.ndarray) -> None:
    """Add Figure 5, from (n_splits, n_sizes) counts."""
    heading = "Figure 5. Neurons chosen by forward selection"
    mean, low, high = neurons.mean(axis=0), neurons.min(axis=0), neurons.max(axis=0)
    counts = {"mean": mean.tolist(), "min": low.tolist(), "max": high.tolist()}
    report.results["neurons"] = counts
    columns = {key: [f"{n:.0f}" for n in values] for key, values in counts.items()}
    report.tables.append(_table("table-5", heading, columns))
    ax = report.axes("figure-5", heading)
    ax.errorbar(_N_EIGENFACES, mean, (mean - low, high - mean), fmt="o", capsize=3)
    ax.set(xlabel="Eigenfaces", ylabel="Neurons: mean and range", ylim=(0, None))


def _add_mixture_sizes(report: Report, rates: dict[str, np.ndarray]) -> None:
    heading = "Mean recognition rate of the mixture design"
    columns = {
        f"K={k}": map(percent, rates[name].mean(axis=0))
        for k, name in _MIXTURES.items()
    }
    report.tables.append(_table("mixture-sizes", heading, columns))


def _add_faces(report: Report, people: list[np.ndarray]) -> None:
    """Show the eigenfaces, and rebuild images that they were not learnt from."""
    train = np.concatenate([images[:_N_TRAIN] for images in people])
    eigenfaces = Eigenfaces(_N_EIGENFACES[-1]).fit(train)
    ax = report.axes("eigenfaces", "", shows_faces=True)
    name = "The mean face and the first eigenfaces"
    EigenfacesDisplay.from_estimator(eigenfaces, n_components=5, name=name, ax=ax)
    report.figures["eigenfaces"].set_figheight(1.6)
    ReconstructionDisplay.from_estimator(
        eigenfaces,
        np.array([images[_N_TRAIN] for images in people[:3]]),
        n_components=(10, 30, 50, 90),
        name="Unseen images, rebuilt from eigenfaces",
        ax=report.axes("reconstructions", "", shows_faces=True),
    )


def _table(name: str, title: str, columns: Mapping[str, Iterable[str]]) -> Table:
    """Make a table with a row for each number of eigenfaces."""
    rows = zip(map(str, _N_EIGENFACES), *columns.values(), strict=True)
    return Table(name, title, ["Eigenfaces", *columns], [list(row) for row in rows])


def _rates_csv(rates: dict[str, np.ndarray]) -> str:
    rows = [
        (name, split, _N_EIGENFACES[column], rate)
        for name, table in rates.items()
        for (split, column), rate in np.ndenumerate(table)
    ]
    header = "classifier", "split", "n_eigenfaces", "recognition_rate"
    return csv_text([header, *rows])
