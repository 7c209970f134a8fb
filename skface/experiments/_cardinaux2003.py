"""The tables and figures of Cardinaux, Sanderson and Marcel (2003)."""

import json
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn.base import BaseEstimator

from .. import __version__
from .._files import atomic_write
from .._parallel import tracked
from ..datasets import Protocol
from ..detection import EyeLocator
from ..metrics import DETDisplay, Trials
from ..photos import fingerprint
from ..recipes import make_recipe
from ._data import Data
from ._evaluate import evaluate
from ._report import Report, report_outputs
from ._result import Result
from ._result_report import no_face_notes, score_files
from ._result_tables import settings_text
from ._search import search
from ._table import Table, percent, percent_range


class _Paper(NamedTuple):
    far: float
    frr: float
    hter: float
    minutes: float = np.nan


#: What the paper reports for each (recipe, eyes), with rates in percent.
_PAPER = {
    ("gmm-80x64-extended", "given"): _Paper(1.84, 1.50, 1.67, 2710),
    ("mlp-80x64", "given"): _Paper(4.44, 8.00, 6.22, 2252),
    ("gmm-40x32-extended", "given"): _Paper(4.45, 4.00, 4.23, 386),
    ("mlp-40x32", "given"): _Paper(3.22, 3.50, 3.36, 162),
    ("gmm-80x64", "given"): _Paper(2.30, 2.25, 2.27, 80),
    ("gmm-40x32", "given"): _Paper(6.74, 6.30, 6.49, 3),
    ("gmm-80x64-extended", "auto"): _Paper(1.95, 2.75, 2.35),
    ("mlp-80x64", "auto"): _Paper(11.55, 11.25, 11.40),
    ("gmm-40x32-extended", "auto"): _Paper(5.47, 6.25, 5.86),
    ("mlp-40x32", "auto"): _Paper(7.98, 9.75, 8.86),
}
_MAIN = ["gmm-80x64-extended", "mlp-80x64", "gmm-40x32-extended", "mlp-40x32"]
_GMMS = ["gmm-80x64-extended", "gmm-80x64", "gmm-40x32-extended", "gmm-40x32"]
_FIGURES = [
    *((eyes, pair) for eyes in ("given", "auto") for pair in (_MAIN[:2], _MAIN[2:])),
    ("given", _GMMS[:2]),
    ("given", _GMMS[2:]),
]

#: Searched one after another, each at the best values of those before it.
_GRIDS: dict[str, dict[str, list[Any]]] = {
    "gmm": {
        "n_gaussians": [64, 256, 512],
        "variance_floor": [0.001, 0.01, 0.1],
        "relevance_factor": [4.0, 100.0, 1000.0],
    },
    "mlp": {"n_hidden": [16, 32, 128], "learning_rate": [3e-5, 1e-4, 3e-4]},
}
_TRIAL_ARRAYS = ("y_true", "y_score", "probe", "subject", "claim", "probes", "people")


class _Run(NamedTuple):
    result: Result
    seconds: float
    params: dict[str, Any]


def reproduce_cardinaux2003(
    data: Data, out: Path, *, tune: bool = False, seed: int = 0
) -> Report:
    """Run the paper's ten experiments, and write Tables 1 to 4 and Figures 1 to 6.

    Each finished experiment is kept in ``out / "experiments"``, and is not run again
    for the same images and settings.

    Parameters
    ----------
    data : Data
        Faces with given eyes, or cropped ones.
    out : Path
        The folder to write to.
    tune : bool, default=False
        Search settings on the evaluation split with given eyes, and keep them for
        located eyes, as in the paper.
    seed : int, default=0
        Seeds the models, and any random split.

    Returns
    -------
    report : Report
        The findings.

    References
    ----------
    .. [1] F. Cardinaux, C. Sanderson and S. Marcel, "Comparison of MLP and GMM
       classifiers for face verification on XM2VTS", AVBPA, 2003.
    """
    outputs = report_outputs(out, ["cardinaux2003", data.source], [Path(data.name)])
    given = data.protocol(seed)
    if not isinstance(given, Protocol):
        raise ValueError(
            f"The paper needs clients and impostors, and {data.name} has pairs."
        )
    if data.eyes == "auto":
        raise ValueError(
            f"The paper compares given with located eyes, and {data.name} has none "
            "given. Add them, or use eyes='cropped' for cropped images."
        )
    faces = EyeLocator().locate([face.without_eyes() for face in given.X])[0]
    protocols = {"given": given, "auto": given.with_samples(faces)}
    images = [fingerprint(face) for face in given.X]
    runs: dict[tuple[str, str], _Run] = {}
    for recipe, eyes in tracked(_PAPER, len(_PAPER), "Experiments"):
        protocol = protocols[eyes]
        model = make_recipe(recipe, eyes == "auto", random_state=seed)
        points = [(face.right_eye, face.left_eye) for face in protocol.X]
        inputs = [images, points, protocol.subjects.tolist(), protocol.splits.tolist()]
        key = joblib.hash([__version__, repr(inputs), model, tune])[:16]
        path = out / "experiments" / f"{recipe}-{eyes}-{key}.npz"
        if not path.exists():
            params = {} if eyes == "given" else runs[recipe, "given"].params
            if tune and eyes == "given":
                params = _tune(model, _GRIDS[recipe[:3]], protocol)
            _run(model.set_params(**params), params, protocol, path)
        runs[recipe, eyes] = _load(path)
    report = _report(data, runs)
    report.results |= {"seed": seed, "search": tune}
    for (recipe, eyes), run in runs.items():
        report.scores |= score_files(run.result, f"scores/{recipe}-{eyes}-")
    report.write(outputs)
    return report


def _tune(
    model: BaseEstimator, grids: dict[str, list[Any]], protocol: Protocol
) -> dict[str, Any]:
    best: dict[str, Any] = {}
    for name, values in grids.items():
        best |= search(model.set_params(**best), {name: values}, protocol)[0]
    return best


def _run(
    model: BaseEstimator, params: dict[str, Any], protocol: Protocol, path: Path
) -> None:
    start = time.perf_counter()
    result = evaluate(model, protocol)
    summary = {
        "seconds": time.perf_counter() - start,
        "params": params,
        "no_face": result.no_face,
    }
    arrays = {
        f"{name}.{field}": getattr(split.trials, field)
        for name, split in result.splits.items()
        for field in _TRIAL_ARRAYS
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        np.savez(file, summary=json.dumps(summary), **arrays)


def _load(path: Path) -> _Run:
    with np.load(path) as arrays:
        summary = json.loads(arrays["summary"].item())
        evaluation, test = (
            Trials(*(arrays[f"{name}.{field}"] for field in _TRIAL_ARRAYS))
            for name in ("evaluation", "test")
        )
    result = replace(
        Result.from_trials(evaluation, test), no_face=tuple(summary["no_face"])
    )
    return _Run(result, summary["seconds"], summary["params"])


def _report(data: Data, runs: dict[tuple[str, str], _Run]) -> Report:
    experiments = [
        {"recipe": recipe, "eyes": eyes, "seconds": run.seconds, "params": run.params}
        | run.result.to_dict()
        | {
            "paper": {
                k: v / 100
                for k, v in zip(_Paper._fields[:3], _PAPER[recipe, eyes], strict=False)
            }
        }
        for (recipe, eyes), run in runs.items()
    ]
    is_xm2vts = data.kind == "xm2vts"
    report = Report(
        f"Cardinaux, Sanderson and Marcel (2003) on {data.label}",
        {
            "data": data.name,
            "synthetic": data.kind == "synthetic",
            "same_database": is_xm2vts,
            "experiments": experiments,
        },
    )
    paper = "Paper" if is_xm2vts else "Paper*"
    if not is_xm2vts:
        report.notes.append(
            "* The paper's figures are from another database, XM2VTS: compare the "
            "order of the systems, not their rates."
        )
    report.notes += no_face_notes(
        runs[_MAIN[0], "auto"].result.no_face,
    )
    if data.eyes == "cropped":
        report.notes.append(
            "No eyes are given, so those experiments use the whole image."
        )

    def rates(recipe: str, eyes: str) -> list[str]:
        test = runs[recipe, eyes].result.test
        theirs = " / ".join(f"{rate:.2f}" for rate in _PAPER[recipe, eyes][:3])
        ours = map(percent, (test.far, test.frr, test.hter))
        return [*ours, percent_range(test.intervals.hter), f"{theirs}%"]

    def times(recipe: str) -> list[str]:
        return [
            f"{runs[recipe, 'given'].seconds:.1f} s",
            f"{_PAPER[recipe, 'given'].minutes:,} min",
        ]

    rate_header = [
        "System",
        "FAR",
        "FRR",
        "HTER",
        "95% interval",
        f"{paper} FAR / FRR / HTER",
    ]
    time_header = ["Time", f"{paper} time"]
    report.tables = [
        Table(
            "table-1",
            "Table 1. Given eyes",
            rate_header,
            [[r, *rates(r, "given")] for r in _MAIN],
        ),
        Table(
            "table-2",
            "Table 2. Located eyes",
            rate_header,
            [[r, *rates(r, "auto")] for r in _MAIN],
        ),
        Table(
            "table-3",
            "Table 3. Time to train and test",
            ["System", *time_header],
            [[r, *times(r)] for r in _MAIN],
        ),
        Table(
            "table-4",
            "Table 4. Extended and original training sets",
            rate_header + time_header,
            [[r, *rates(r, "given"), *times(r)] for r in _GMMS],
        ),
    ]
    chosen = [
        [r, settings_text(run.params)]
        for (r, eyes), run in runs.items()
        if run.params and eyes == "given"
    ]
    if chosen:
        report.tables.append(
            Table(
                "settings",
                "Chosen on the evaluation split",
                ["System", "Settings"],
                chosen,
            )
        )
    for number, (eyes, recipes) in enumerate(_FIGURES, 1):
        source = ", synthetic faces" * (data.kind == "synthetic")
        title = (
            f"Figure {number}. {'Given' if eyes == 'given' else 'Located'} eyes{source}"
        )
        ax = report.axes(f"figure-{number}", title)
        for recipe in recipes:
            test = runs[recipe, eyes].result.test
            DETDisplay.from_predictions(
                test.trials.y_true,
                test.trials.y_score,
                threshold=test.threshold,
                name=recipe,
                ax=ax,
            )
    return report
