"""Evaluate systems on one data set, and report on them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from sklearn.base import BaseEstimator

from .._files import Outputs
from .._options import option
from .._validation import listing
from ..datasets import PairProtocol, Protocol
from ..metrics import check_far
from ..persistence import save
from ..photos import sample_names
from ..recipes import RECIPES, Recipe, recipe_name
from ..verification import FaceVerifier
from ._data import EYES, Data
from ._evaluate import Located, evaluate_located
from ._fitting import keeps_background, unfitted
from ._fusion import add_fusion
from ._grouping import group_labels
from ._report import File, Folder, Report, report_outputs
from ._result import Figures, PairResult, Result
from ._result_report import as_list, build_report, by_system, check_baseline
from ._search import Grid, search_located, search_table, settings_text, share_grid
from ._strangers import report_strangers
from ._systems import System, locate_for_each, make_systems


def report_recipe(
    data: Data,
    recipe: Recipe | Sequence[Recipe] | Mapping[str, Recipe] = "default",
    *,
    grid: Grid | None = None,
    n_folds: int | None = None,
    far: float | None = None,
    by: str | Sequence[str] = (),
    detector: str | None = None,
    fused: bool = False,
    baseline: str | None = None,
    tuning_folds: Sequence[int] = (0, 1, 2),
    background: tuple[np.ndarray, np.ndarray | None] | None = None,
    seed: int = 0,
    out: Folder | None = None,
    save_to: File | None = None,
) -> Report:
    """Evaluate one system, or compare several, after a search if there is a grid.

    Parameters
    ----------
    data : Data
        The faces or pairs. For photos of strangers, the report has the FAR within each
        group, and a system that has a threshold is used as it is.
    recipe : str, path-like or estimator, or a list or dict of them
        A name for :func:`make_recipe`, the file of a saved model, or any estimator
        that :func:`evaluate` takes. Each is fitted afresh. A dict's keys name them.
    grid : dict of str to list, optional
        Settings to :func:`search`, each for the systems that have that parameter.
    n_folds : int, optional
        Search by cross-validation with so many folds; see :func:`search`.
    far : float, optional
        Set the threshold for this FAR, in place of the EER.
    by : str or list of str, default=()
        Give errors by each of these; see :func:`report_results`.
    detector : {"cascades", "yunet"}, optional
        How trained systems find faces. By default they use the cascades, and only
        where the data needs it. A pretrained recipe always uses its own detector,
        unless the data was loaded with ``eyes="cropped"``.
    fused : bool, default=False
        Add the systems' fusion.
    baseline : str, optional
        The system that the others are tested against; by default the best.
    tuning_folds : list of int, default=(0, 1, 2)
        With a grid and pairs, the folds to search on, numbered from 0. The report is on
        the others.
    background : (X, y), optional
        Photos of many other people, for a network of your own to make its population
        model from.
    seed : int, default=0
        Seeds any random split, the named recipes, and each part of another model whose
        ``random_state`` is None.
    out : path-like, optional
        A folder for the page, the tables, the figures and the scores.
    save_to : path-like, optional
        A file for the one system, with its clients and its threshold.

    Returns
    -------
    report : Report
        The report, with its ``tables``, its ``notes`` and the numbers in ``results``.
    """
    systems = make_systems(recipe, data, detector, seed, background)
    files = [system.file for system in systems.values() if system.file]
    job, inputs = ["evaluate", data.source, *systems], [Path(data.name), *files]
    outputs = None if out is None else report_outputs(out, job, inputs)
    names = listing(recipe_name(n) if n in RECIPES else n for n in systems)
    title = f"Recipe{'s' if len(systems) > 1 else ''} {names} on {data.label}"
    if data.kind == "strangers":
        if grid or fused or save_to:
            raise ValueError(
                f"{data.name} has no column split, so it gives only false accepts, and "
                "nothing to search, fuse or save a model by."
            )
        models = {name: system.model for name, system in systems.items()}
        report = report_strangers(title, models, data, as_list(by), far, bool(outputs))
        if outputs:
            report.write(outputs)
        return report
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* exact duplicates")  # A note says it.
        protocol = data.protocol(seed)
    # Refuse what can be refused before the work starts.
    if save_to is not None:
        _check_savable(systems, protocol, fused)
        # A job of its own, so that a report in the same folder does not clear it away.
        saving = Outputs(Path(save_to).parent, [*job, "model"], inputs)
        saving.check(Path(save_to).name)
    _check_options(protocol, grid, n_folds, far, by)
    grids = share_grid({name: s.model for name, s in systems.items()}, grid or {})
    check_baseline(baseline, [*systems, *["fused"] * fused])

    results: dict[str, Result | PairResult] = {}
    details: dict[str, Figures] = {}
    for name, located in locate_for_each(systems, protocol).items():
        model, reported = systems[name].model, protocol
        choice: Figures = {"best_params": {}, "search": []}
        if grid:
            tuned, seen, reported, located = _divide(protocol, located, tuning_folds)
        if grids[name]:
            best, tried = search_located(model, grids[name], tuned, seen, n_folds)
            model = unfitted(model).set_params(**best)
            choice = {"best_params": best, "search": tried}
        results[name] = evaluate_located(model, reported, located, far)
        eyes, settings = _eyes(systems[name], data), _settings(model)
        details[name] = {"recipe": name, "eyes": eyes, "settings": settings} | choice
    if fused:
        add_fusion(results, far)

    is_synthetic = data.kind == "synthetic"
    report = build_report(
        title,
        results,
        by,
        draw=outputs is not None,
        details=details,
        baseline=baseline,
        prefix="Synthetic faces: " if is_synthetic else "",
    )
    report.results |= {"data": data.name, "synthetic": is_synthetic, "seed": seed}
    report.notes += by_system(
        {name: _notes(systems[name], details[name]) for name in systems}
    )
    if data.eyes == "auto" and any(len(r.no_face) for r in results.values()):
        report.notes.append(
            f"If the images are cropped to the face, give {option('eyes', 'cropped')}."
        )
    _add_left_out(report, protocol)
    if grid:
        if isinstance(protocol, PairProtocol):
            n_folds, numbers = len(tuning_folds), listing(f + 1 for f in tuning_folds)
            report.notes.append(
                f"Folds {numbers} chose the settings, and are left out."
            )
        report.tables.insert(0, search_table(details, n_folds))
    if outputs:
        report.write(outputs)
    if save_to is not None:
        (result,) = results.values()
        with saving.writing(Path(save_to).name) as path:
            save(cast(Result, result).estimator, path)
        report.notes.append(f"The model and its threshold are saved in {save_to}.")
    return report


def _check_savable(
    systems: Mapping[str, System], protocol: Protocol | PairProtocol, fused: bool
) -> None:
    if len(systems) > 1 or fused:
        raise ValueError("One file holds one model, so evaluate one system to save it.")
    if isinstance(protocol, PairProtocol):
        raise ValueError("Each fold of pairs has its own threshold, so none is saved.")
    if not all(isinstance(system.model, FaceVerifier) for system in systems.values()):
        raise ValueError("Only a FaceVerifier can be saved with its threshold.")


def _check_options(
    protocol: Protocol | PairProtocol,
    grid: Grid | None,
    n_folds: int | None,
    far: float | None,
    by: str | Sequence[str],
) -> None:
    if far is not None:
        check_far(far)
    if n_folds is not None and not grid:
        raise ValueError("Folds are for a search, and there is no grid.")
    for column in as_list(by):
        group_labels(column, protocol.attributes, sample_names(protocol.X))


def _divide(
    protocol: Any, located: Located, tuning_folds: Sequence[int]
) -> tuple[Any, Located, Any, Located]:
    """Return the protocol and the faces to search on, and those to report on."""
    if isinstance(protocol, Protocol):
        rows = protocol.is_development
        return (
            protocol,
            Located(located.X[rows], located.found[rows]),
            protocol,
            located,
        )
    others = [fold for fold in range(protocol.n_folds) if fold not in tuning_folds]
    if min(len(others), len(tuning_folds)) < 2:
        raise ValueError("A search on pairs needs two folds to tune on, and two more.")
    numbered = protocol.with_samples(np.arange(len(protocol.X)))
    parts: list[Any] = []
    for folds in tuning_folds, others:
        rows = numbered.select(folds).X
        parts += protocol.select(folds), Located(located.X[rows], located.found[rows])
    return tuple(parts)


def _settings(model: BaseEstimator) -> Figures:
    params = model.get_params().items()
    return {k: v for k, v in params if np.isscalar(v) or k.endswith("shape")}


def _eyes(system: System, data: Data) -> str:
    return "auto" if system.detector and data.eyes == "cropped" else data.eyes


def _notes(system: System, details: Figures) -> list[str]:
    if details["eyes"] == "auto":
        notes = [f"Eyes: located by {type(system.detector).__name__}."]
    else:
        notes = [EYES[details["eyes"]]]
    if keeps_background(system.model):
        notes.append("The model keeps the background that it was trained on.")
    elif system.file and system.file.suffix.lower() != ".onnx":
        notes.append("The saved model gave the settings; it was fitted again here.")
    if details["search"]:
        notes.append(
            f"Chosen without the test split: {settings_text(details['best_params'])}."
        )
    return notes


def _add_left_out(report: Report, protocol: Protocol | PairProtocol) -> None:
    duplicates = list(getattr(protocol, "duplicates", []))
    report.results["duplicates"] = duplicates
    if duplicates:
        report.notes.append(
            f"Left out {len(duplicates)} of the images as exact duplicates: "
            f"{listing(duplicates, 5)}."
        )
