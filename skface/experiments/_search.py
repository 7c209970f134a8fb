"""Choose settings without the test split."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline

from .._folds import OpenSetKFold
from .._parallel import tracked
from .._pipelines import steps_of
from .._validation import listing
from ..datasets import PairProtocol, Protocol
from ..detection import Detector
from ..metrics import Trials, equal_error_rate
from ..verification import FaceVerifier, fit_for_pairs, pair_scores
from ._evaluate import Located, locate, score_matrix, which_face
from ._fitting import fit_clients, keeps_background, unfitted
from ._result import Figures
from ._shared import share_features
from ._table import Table, percent

Grid = Mapping[str, Sequence[object]]
Settings = dict[str, Any]


def search(
    estimator: BaseEstimator,
    grid: Grid,
    protocol: Protocol | PairProtocol,
    *,
    n_folds: int | None = None,
    detector: Detector | None = None,
) -> tuple[Settings, list[Settings]]:
    """Find the settings with the lowest EER, without the test split.

    Faces are found once. The steps before the first that the grid touches are fitted
    once, and transform each image once.

    Parameters
    ----------
    estimator : classifier
        Any that :func:`evaluate` takes.
    grid : dict of str to list
        Every combination is tried. A parameter may be named by its last part, such
        as ``n_gaussians``, where only one step has that name. If each stream of a
        ``FeatureUnion`` has that step, the first stream's is meant.
    protocol : Protocol or PairProtocol
        Each candidate is fitted on train, and measured on evaluation. Pairs are
        cross-validated over all their folds, so ``select`` those to tune on.
    n_folds : int, optional
        Instead, average over so many folds of an :class:`OpenSetKFold` of those two
        splits, which is steadier on little data.
    detector : detector, optional
        Finds the faces first; by default a :class:`FaceVerifier`'s own.

    Returns
    -------
    best : dict
        The settings, by their full names. Of equally good ones, the first.
    tried : list of dict
        The ``params`` and the ``eer`` of each candidate.
    """
    if not isinstance(protocol, Protocol | PairProtocol):
        raise TypeError("A search needs a Protocol or a PairProtocol.")
    X = protocol.X if isinstance(protocol, PairProtocol) else protocol.development[0]
    located = locate(estimator, X, detector, which_face(estimator, protocol))
    return search_located(estimator, grid, protocol, located, n_folds)


def full_names(estimator: BaseEstimator, grid: Grid) -> Grid:
    """Spell out the grid's parameters, and refuse those that cannot be searched."""
    grid = {_full_name(estimator, name): values for name, values in grid.items()}
    changes_faces = _parts(grid) & {"detector", "which_face"}
    if changes_faces and isinstance(estimator, FaceVerifier):
        raise ValueError(
            "Faces are found once for a whole search, so the grid cannot change how. "
            "Evaluate each detector as a system of its own."
        )
    return grid


def share_grid(models: Mapping[str, BaseEstimator], grid: Grid) -> dict[str, Grid]:
    """Give each model the parameters that it has. One that none has is an error."""
    unknown = {p for p in grid if not any(_matches(m, p) for m in models.values())}
    return {
        name: full_names(
            model, {p: v for p, v in grid.items() if p in unknown or _matches(model, p)}
        )
        for name, model in models.items()
    }


def search_located(
    estimator: BaseEstimator,
    grid: Grid,
    protocol: Protocol | PairProtocol,
    development: Located,
    n_folds: int | None,
) -> tuple[Settings, list[Settings]]:
    """Do the rest of :func:`search`, once the faces are found."""
    candidates = list(ParameterGrid(full_names(estimator, grid)))
    if keeps_background(estimator) and not getattr(estimator, "pretrained", False):
        raise ValueError(
            "A search trains every candidate afresh, and would drop the model's "
            "background. Put those people in the protocol's split 'background'."
        )
    if isinstance(protocol, PairProtocol):
        if n_folds is not None:
            raise ValueError("Pairs have their own folds, so a search takes no number.")
        by_fold = list(_pair_errors(estimator, candidates, protocol, development))
    else:
        by_fold = list(
            _claim_errors(estimator, candidates, protocol, development, n_folds)
        )
    errors = np.mean(by_fold, axis=0)
    tried = [
        {"params": params, "eer": float(eer)}
        for params, eer in zip(candidates, errors, strict=True)
    ]
    return candidates[errors.argmin()], tried


def _pair_errors(
    estimator: BaseEstimator,
    candidates: list[Settings],
    protocol: PairProtocol,
    located: Located,
) -> Iterator[list[float]]:
    """Yield each fold's EERs, of candidates that are trained on other people."""
    pairs = protocol.with_samples(located.X).indexed
    for _, test in protocol.cv.split():
        tried = pairs.take(test)
        train = located.found & ~np.isin(pairs.subjects, tried.subjects)
        X, y, errors = pairs.X[train], pairs.subjects[train], []
        for candidate in _candidates(_sharing(estimator, candidates), candidates):
            scores = pair_scores(fit_for_pairs(candidate, X, y), tried)
            errors.append(equal_error_rate(protocol.same[test], scores))
        yield errors


def _claim_errors(
    estimator: BaseEstimator,
    candidates: list[Settings],
    protocol: Protocol,
    located: Located,
    n_folds: int | None,
) -> Iterator[list[float]]:
    """Yield each fold's EERs, of clients against strangers."""
    (X, found), y = located, protocol.subjects[protocol.is_development]
    splits = protocol.splits[protocol.is_development]
    rows, is_background = np.flatnonzero(splits != "background"), splits == "background"
    folds = [
        (np.flatnonzero(splits == "train"), np.flatnonzero(splits == "evaluation"))
    ]
    if n_folds is not None:
        folds = [
            (rows[a], rows[b]) for a, b in OpenSetKFold(n_folds).split(rows, y[rows])
        ]
    background = X[found & is_background], y[found & is_background]
    for train, held_out in folds:
        classes, train = np.unique(y[train]), train[found[train]]
        X_train, probes = X[train], X[held_out[found[held_out]]]
        model, errors = _sharing(estimator, candidates), []
        if isinstance(model, Pipeline) and not is_background.any():
            n_shared = min(_count_untouched(model, list(candidates[0])), len(model) - 1)
            if shared := model[:n_shared]:
                X_train = shared.fit_transform(X_train, y[train])
                model, probes = model[n_shared:], shared.transform(probes)
        for candidate in _candidates(model, candidates):
            # A step may write to its input, which the next candidate needs as it was.
            fitted = fit_clients(candidate, (copy(X_train), y[train]), background)
            scores = score_matrix(fitted, copy(probes), found[held_out], classes)
            trials = Trials.from_scores(
                y[held_out], scores, classes, every_claim=protocol.every_claim
            )
            errors.append(equal_error_rate(trials.y_true, trials.y_score))
        yield errors


def _sharing(estimator: BaseEstimator, candidates: list[Settings]) -> BaseEstimator:
    """Return a clone whose candidates share the features that they do not change."""
    model, names = unfitted(estimator), list(candidates[0])
    if isinstance(model, FaceVerifier) and "features" not in names:
        inner = [n.partition("__")[2] for n in names if n.startswith("features__")]
        if n_shared := _count_untouched(model.features, inner):
            share_features(model, n_shared)
    return model


def _candidates(
    model: BaseEstimator, candidates: list[Settings]
) -> Iterator[BaseEstimator]:
    for params in tracked(candidates, len(candidates), "Searching"):
        yield clone(model).set_params(**clone(params, safe=False))


def _count_untouched(estimator: BaseEstimator | None, parameters: list[str]) -> int:
    """Count the steps before the first that has one of these parameters."""
    names, touched = [name for name, _ in steps_of(estimator)], _parts(parameters)
    if touched and not (isinstance(estimator, Pipeline) and touched <= set(names)):
        return 0
    return min(map(names.index, touched), default=len(names))


def _parts(parameters: Iterable[str]) -> set[str]:
    return {name.partition("__")[0] for name in parameters}


def _matches(estimator: BaseEstimator, name: str) -> list[str]:
    names = estimator.get_params()
    return [name] if name in names else [n for n in names if n.endswith(f"__{name}")]


def _full_name(estimator: BaseEstimator, name: str) -> str:
    names, matches = estimator.get_params(), _matches(estimator, name)
    in_streams = {re.sub("featureunion__.+?__", "", match) for match in matches}
    if len(in_streams) != 1:
        choices = matches or sorted({n.rpartition("__")[2] for n in names})
        problem = "could be any of" if matches else "is not among"
        raise ValueError(f"The parameter {name!r} {problem}: {listing(choices, 60)}.")
    return matches[0]


def search_table(systems: Mapping[str, Figures], n_folds: int | None) -> Table:
    """Tabulate the EER of each candidate in each system's search."""
    measure = f"Mean EER of {n_folds} folds" if n_folds else "Evaluation EER"
    header = ["System", "Settings", measure]
    rows = [
        [name, settings_text(candidate["params"]), percent(candidate["eer"])]
        for name, figures in systems.items()
        for candidate in figures["search"]
    ]
    if len(systems) == 1:
        header, rows = header[1:], [row[1:] for row in rows]
    return Table("search", "Search", header, rows)


def settings_text(params: Mapping[str, object]) -> str:
    """Show parameters by their last names."""
    return ", ".join(
        f"{name.rpartition('__')[2]}={value}" for name, value in params.items()
    )
