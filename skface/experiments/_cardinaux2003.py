"""The experiments of Cardinaux, Sanderson and Marcel (2003)."""

import json
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator

from .. import __version__
from .._files import atomic_write
from .._options import option
from .._parallel import tracked
from ..datasets import Protocol
from ..detection import EyeLocator
from ..metrics import Trials
from ..photos import fingerprint
from ..recipes import make_recipe
from ._cardinaux2003_report import PAPER, Run, make_report
from ._data import Data
from ._evaluate import evaluate
from ._report import Report, report_outputs
from ._result import Result
from ._result_report import score_files
from ._search import search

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
        The report, with its ``tables``, its ``notes`` and the numbers in ``results``.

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
            f"given. Add them, or use {option('eyes', 'cropped')} for cropped images."
        )
    faces = EyeLocator().locate([face.without_eyes() for face in given.X])[0]
    protocols = {"given": given, "auto": given.with_samples(faces)}
    images = [fingerprint(face) for face in given.X]
    runs: dict[tuple[str, str], Run] = {}
    for recipe, eyes in tracked(PAPER, len(PAPER), "Experiments"):
        protocol = protocols[eyes]
        model = make_recipe(recipe, eyes == "auto", random_state=seed)
        key = _key(images, protocol, model, tune)
        path = out / "experiments" / f"{recipe}-{eyes}-{key}.npz"
        if not path.exists():
            params = {}
            if eyes == "auto":
                params = runs[recipe, "given"].params
            elif tune:
                params = _tune(model, _GRIDS[recipe.partition("-")[0]], protocol)
            _run(model.set_params(**params), params, protocol, path)
        runs[recipe, eyes] = _load(path)
    report = make_report(data, runs)
    report.results |= {"seed": seed, "search": tune}
    for (recipe, eyes), run in runs.items():
        report.scores |= score_files(run.result, f"scores/{recipe}-{eyes}-")
    report.write(outputs)
    return report


def _key(images: list, protocol: Protocol, model: BaseEstimator, tune: bool) -> str:
    """Hash all that an experiment's result depends on."""
    eyes = [(face.right_eye, face.left_eye) for face in protocol.X]
    inputs = [images, eyes, protocol.subjects.tolist(), protocol.splits.tolist()]
    return joblib.hash([__version__, repr(inputs), model, tune])[:16]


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


def _load(path: Path) -> Run:
    with np.load(path) as arrays:
        summary = json.loads(arrays["summary"].item())
        evaluation, test = (
            Trials(*(arrays[f"{name}.{field}"] for field in _TRIAL_ARRAYS))
            for name in ("evaluation", "test")
        )
    result = Result.from_trials(evaluation, test)
    result = replace(result, no_face=tuple(summary["no_face"]))
    return Run(result, summary["seconds"], summary["params"])
