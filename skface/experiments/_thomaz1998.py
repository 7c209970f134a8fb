"""The figures of Thomaz, Feitosa and Veiga (1998)."""

import csv
import io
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
from ._table import Table, percent
from ._thomaz1998_claims import add_claims

_N_EIGENFACES = [10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90]
_N_NEURONS = [25, 30, 40, 50, 60, 70, 80]
_CITATION = (
    'C. E. Thomaz, R. Q. Feitosa and Á. Veiga, "Design of radial basis function '
    'network as classifier in face recognition using eigenfaces", Brazilian Symposium '
    "on Neural Networks, 1998."
)
_N_TRAIN, _N_TEST = 7, 3
_SHOWN = ["Euclidean", "Mahalanobis", "RBF forward", "RBF mixture, K=60"]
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
        The findings.

    References
    ----------
    .. [1] C. E. Thomaz, R. Q. Feitosa and Á. Veiga, "Design of radial basis function
       network as classifier in face recognition using eigenfaces", SBRN, 1998.
    """
    outputs = report_outputs(out, ["thomaz1998", data.source], [Path(data.name)])
    faces, found = data.faces, np.ones(len(data.faces), bool)
    if data.eyes == "auto":
        faces, found = EyeLocator().locate(faces)
    groups = sorted(group_rows(data.subjects[found])[1], key=lambda rows: rows[0])
    groups = [rows for rows in groups if len(rows) >= _N_TRAIN + _N_TEST]
    if len(groups) < check_count(n_people, "n_people", 13):
        raise ValueError(
            f"The experiment needs {n_people} people with ten images each, and "
            f"{data.name} has {len(groups)}. Ask for fewer people."
        )
    normalizer = FaceNormalizer((64, 64))
    people = [
        normalizer.fit_transform(faces[found][rows]) for rows in groups[:n_people]
    ]
    seeds = np.random.default_rng(seed).integers(
        2**31, size=check_count(n_splits, "n_splits", 2)
    )
    runs = list(
        parallel_map(partial(_one_split, people), seeds.tolist(), name="Splits")
    )
    rates = {name: np.array([run[0][name] for run in runs]) for name in runs[0][0]}
    neurons = np.array([run[1] for run in runs])

    report = _report(
        f"Thomaz, Feitosa and Veiga (1998) on {data.label}", rates, neurons
    )
    report.results |= {
        "data": data.name,
        "synthetic": data.kind == "synthetic",
        "eyes": data.eyes,
        "n_people": n_people,
        "n_splits": n_splits,
        "seed": seed,
    }
    report.notes += [
        _CITATION,
        f"{n_people} people, {n_splits} random splits of 7 training and 3 test images.",
        EYES[data.eyes],
        *no_face_notes([face.name for face in faces[~found]], "They are left out."),
    ]
    if data.kind != "orl" or n_people != 25:
        report.notes.append(
            "The paper's values are for 25 people of ORL, whom it does not name."
        )
    report.results["no_face"] = [face.name for face in faces[~found]]
    add_claims(report)
    _add_faces(report, people)
    report.texts["rates.csv"] = _rates_csv(rates)
    report.write(outputs)
    return report


def _rates_csv(rates: dict[str, np.ndarray]) -> str:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["classifier", "split", "n_eigenfaces", "recognition_rate"])
    for name, table in rates.items():
        for (split, column), rate in np.ndenumerate(table):
            writer.writerow([name, split, _N_EIGENFACES[column], rate])
    return text.getvalue()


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
    classifiers = {
        "Euclidean": CentroidClassifier(),
        "Mahalanobis": CentroidClassifier("mahalanobis"),
        "RBF forward": (forward := RBFClassifier("forward", random_state=seed)),
        **{
            f"RBF mixture, K={k}": RBFClassifier("mixture", k, random_state=seed)
            for k in _N_NEURONS
        },
    }
    rates: dict[str, list[float]] = {name: [] for name in classifiers}
    neurons = []
    for m in _N_EIGENFACES:
        for name, classifier in classifiers.items():
            rates[name].append(
                classifier.fit(train[:, :m], y_train).score(test[:, :m], y_test)
            )
        neurons.append(forward.n_hidden_)
    return rates, neurons


def _report(title: str, rates: dict[str, np.ndarray], neurons: np.ndarray) -> Report:
    summary: dict[str, Any] = {
        name: {
            key: reduce(table, axis=0).tolist()
            for key, (_, reduce) in _STATISTICS.items()
        }
        for name, table in rates.items()
    }
    counts = {
        "mean": neurons.mean(axis=0),
        "min": neurons.min(axis=0),
        "max": neurons.max(axis=0),
    }
    report = Report(
        title,
        {
            "n_eigenfaces": _N_EIGENFACES,
            "rates": summary,
            "neurons": {k: v.tolist() for k, v in counts.items()},
        },
    )

    def add_table(stem: str, heading: str, columns: dict[str, Any]) -> None:
        rows = [
            list(row)
            for row in zip(map(str, _N_EIGENFACES), *columns.values(), strict=True)
        ]
        report.tables.append(Table(stem, heading, ["Eigenfaces", *columns], rows))

    for number, (key, (heading, _)) in enumerate(_STATISTICS.items(), 2):
        add_table(
            f"table-{number}",
            heading,
            {name: map(percent, summary[name][key]) for name in _SHOWN},
        )
        ax = report.axes(f"figure-{number}", heading)
        for name, marker in zip(_SHOWN, "s^vo", strict=True):
            ax.plot(
                _N_EIGENFACES,
                100 * np.array(summary[name][key]),
                marker=marker,
                label=name,
            )
        ax.set(xlabel="Eigenfaces", ylabel="%")
        ax.legend(fontsize="small")

    heading = "Figure 5. Neurons chosen by forward selection"
    add_table(
        "table-5",
        heading,
        {key: map("{:.0f}".format, values) for key, values in counts.items()},
    )
    ax = report.axes("figure-5", heading)
    spread = counts["mean"] - counts["min"], counts["max"] - counts["mean"]
    ax.errorbar(_N_EIGENFACES, counts["mean"], spread, fmt="o", capsize=3)
    ax.set(xlabel="Eigenfaces", ylabel="Neurons: mean and range", ylim=(0, None))
    add_table(
        "mixture-sizes",
        "Mean recognition rate of the mixture design",
        {
            f"K={k}": map(percent, summary[f"RBF mixture, K={k}"]["mean"])
            for k in _N_NEURONS
        },
    )
    return report
