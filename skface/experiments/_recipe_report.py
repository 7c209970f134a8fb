"""Evaluate systems on one data set, and report on them."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias, cast

import joblib
import numpy as np
from sklearn.base import BaseEstimator, clone

from .._files import Outputs
from .._validation import check_choice, listing
from ..datasets import PairProtocol, Protocol
from ..detection import Detector
from ..metrics import check_far
from ..persistence import load, save
from ..photos import sample_names
from ..recipes import RECIPES, make_recipe
from ..verification import FaceVerifier
from ._data import EYES, Data
from ._evaluate import Located, evaluate_located, locate
from ._grouping import group_labels
from ._report import Folder, Report, report_outputs
from ._result import PairResult, Result
from ._result_report import (
    File,
    add_fusion,
    as_list,
    build_report,
    by_system,
)
from ._result_tables import Figures, settings_text
from ._search import Grid, full_names, search_located
from ._table import Table, percent

Recipe: TypeAlias = str | os.PathLike[str] | BaseEstimator


class _System(NamedTuple):
    """An unfitted model, the detector that finds its faces, and its file if any."""

    model: BaseEstimator
    detector: Detector | None
    file: Path | None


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
    seed: int = 0,
    out: Folder | None = None,
    save_to: File | None = None,
) -> Report:
    """Evaluate one system, or compare several, after a search if there is a grid.

    Parameters
    ----------
    data : Data
        The faces or pairs.
    recipe : str, path-like or estimator, or a list or dict of them
        A name for :func:`make_recipe`, the file of a saved model, or any estimator
        that :func:`evaluate` takes. Each is fitted afresh. A dict's keys name them.
    grid : dict of str to list, optional
        Settings to :func:`search`, for each system.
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
    seed : int, default=0
        Seeds the named recipes, and any random split.
    out : path-like, optional
        A folder for the page, the tables, the figures and the scores.
    save_to : path-like, optional
        A file for the one system, with its clients and its threshold.

    Returns
    -------
    report : Report
        The findings.
    """
    systems = {
        name: _system(r, data, detector, seed) for name, r in _named(recipe).items()
    }
    files = [system.file for system in systems.values() if system.file]
    job, inputs = ["evaluate", data.source, *systems], [Path(data.name), *files]
    outputs = None if out is None else report_outputs(out, job, inputs)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* exact duplicates")  # A note says it.
        protocol = data.protocol(seed)
    # Refuse what can be refused before the work starts.
    if save_to is not None:
        _check_savable(systems, protocol, fused)
        # A job of its own, so that a report in the same folder does not clear it away.
        saving = Outputs(Path(save_to).parent, [*job, "model"], inputs)
        saving.check(Path(save_to).name)
    _check_options(systems, protocol, grid, n_folds, far, by, fused)

    results: dict[str, Result | PairResult] = {}
    details: dict[str, Figures] = {}
    for name, located in _find_faces(systems, protocol).items():
        model = systems[name].model
        choice: Figures = {"best_params": {}, "search": []}
        if grid and isinstance(protocol, Protocol):
            choice = _search(model, grid, protocol, located, n_folds)
            model.set_params(**choice["best_params"])
        results[name] = evaluate_located(model, protocol, located, far)
        eyes, settings = _eyes(systems[name], data), _settings(model)
        details[name] = {"recipe": name, "eyes": eyes, "settings": settings} | choice
    if fused:
        add_fusion(results, far)

    is_synthetic = data.kind == "synthetic"
    report = build_report(
        f"Recipe{'s' if len(systems) > 1 else ''} {listing(systems)} on {data.label}",
        results,
        by,
        draw=outputs is not None,
        details=details,
        prefix="Synthetic faces: " if is_synthetic else "",
    )
    report.results |= {"data": data.name, "synthetic": is_synthetic, "seed": seed}
    report.notes += by_system(
        {name: _notes(systems[name], details[name]) for name in systems}
    )
    _add_left_out(report, protocol)
    if grid:
        report.tables.insert(0, _search_table(details, n_folds))
    if outputs:
        report.write(outputs)
    if save_to is not None:
        (result,) = results.values()
        with saving.writing(Path(save_to).name) as path:
            save(cast(Result, result).estimator, path)
        report.notes.append(f"The model and its threshold are saved in {save_to}.")
    return report


def _named(
    recipe: Recipe | Sequence[Recipe] | Mapping[str, Recipe],
) -> dict[str, Recipe]:
    if isinstance(recipe, Mapping):
        return dict(recipe)
    recipes = recipe if isinstance(recipe, list | tuple) else [recipe]
    names = [
        str(r) if isinstance(r, str | os.PathLike) else type(r).__name__
        for r in recipes
    ]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"Two systems are called {twice[0]}; each needs its own name.")
    return dict(zip(names, recipes, strict=True))


def _system(recipe: Recipe, data: Data, detector: str | None, seed: int) -> _System:
    """Make the model, and choose how its faces are found."""
    check_choice(detector, "detector", (None, "cascades", "yunet"))
    if detector and data.declared_cropped:
        raise ValueError("eyes='cropped' says that there is no face to detect.")
    locates: bool | str = detector == "cascades" or data.eyes == "auto"
    if detector == "yunet":
        locates = "yunet"
    file = None
    if isinstance(recipe, str) and recipe in RECIPES:
        model = make_recipe(recipe, locates, random_state=seed)
    elif not isinstance(recipe, str | os.PathLike):
        model = clone(recipe)
    elif (file := Path(recipe)).is_file():
        model = clone(load(file))
    else:
        raise ValueError(
            f"The recipe {recipe} is neither a file nor one of {listing(RECIPES, 99)}."
        )
    finder = None if data.declared_cropped else getattr(model, "detector", None)
    if locates and (finder is None or (detector and not model.pretrained)):
        finder = make_recipe(locate_eyes=locates).detector
    if isinstance(model, FaceVerifier):
        model.set_params(detector=finder)
    return _System(model, finder, file)


def _check_savable(
    systems: Mapping[str, _System], protocol: Protocol | PairProtocol, fused: bool
) -> None:
    if len(systems) > 1 or fused:
        raise ValueError("One file holds one model, so evaluate one system to save it.")
    if isinstance(protocol, PairProtocol):
        raise ValueError("Each fold of pairs has its own threshold, so none is saved.")
    if not all(isinstance(system.model, FaceVerifier) for system in systems.values()):
        raise ValueError("Only a FaceVerifier can be saved with its threshold.")


def _check_options(
    systems: Mapping[str, _System],
    protocol: Protocol | PairProtocol,
    grid: Grid | None,
    n_folds: int | None,
    far: float | None,
    by: str | Sequence[str],
    fused: bool,
) -> None:
    is_pairs = isinstance(protocol, PairProtocol)
    if far is not None:
        check_far(far)
    if n_folds is not None and not grid:
        raise ValueError("Folds are for a search, and there is no grid.")
    if is_pairs and (grid or fused):
        raise ValueError(
            "A search or a fusion needs an evaluation split; pairs have none."
        )
    for system in systems.values():
        full_names(system.model, grid or {})
    attributes = protocol.attributes
    for column in as_list(by):
        group_labels(column, attributes, sample_names(protocol.X))


def _find_faces(
    systems: Mapping[str, _System], protocol: Protocol | PairProtocol
) -> dict[str, Located]:
    """Find each system's faces, once for all systems that find them alike."""
    found: dict[str, Located] = {}
    keys = {}
    for name, (model, detector, _) in systems.items():
        which = getattr(protocol, "which_face", None) or getattr(
            model, "which_face", None
        )
        keys[name] = key = joblib.hash([detector, which])
        if key not in found:
            found[key] = locate(model, protocol.X, detector, which)
    return {name: found[key] for name, key in keys.items()}


def _search(
    model: BaseEstimator,
    grid: Grid,
    protocol: Protocol,
    located: Located,
    n_folds: int | None,
) -> Figures:
    rows = protocol.splits != "test"
    development = Located(located.X[rows], located.found[rows])
    best, tried = search_located(model, grid, protocol, development, n_folds)
    return {"best_params": best, "search": tried}


def _settings(model: BaseEstimator) -> Figures:
    params = model.get_params().items()
    return {k: v for k, v in params if np.isscalar(v) or k.endswith("shape")}


def _eyes(system: _System, data: Data) -> str:
    return "auto" if system.detector and data.eyes == "cropped" else data.eyes


def _notes(system: _System, details: Figures) -> list[str]:
    notes = [EYES[details["eyes"]]]
    if details["eyes"] == "auto":
        notes = [f"Eyes: located by {type(system.detector).__name__}."]
    if system.file:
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


def _search_table(details: Mapping[str, Figures], n_folds: int | None) -> Table:
    measure = f"Mean EER of {n_folds} folds" if n_folds else "Evaluation EER"
    rows = [
        [name, settings_text(candidate["params"]), percent(candidate["eer"])]
        for name, figures in details.items()
        for candidate in figures["search"]
    ]
    start = 0 if len(details) > 1 else 1
    header = ["System", "Settings", measure][start:]
    return Table("search", "Search", header, [row[start:] for row in rows])
