"""Run an estimator through a protocol."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from .._validation import listing
from ..datasets import Protocol
from ..detection import Detector, NoFaceError, find_faces, no_face_message
from ..metrics import Trials, check_far, client_columns, client_scores
from ..photos import sample_names
from ..verification import FaceVerifier
from ._result import Result


def evaluate(
    estimator: Any,
    protocol: Protocol,
    *,
    far: float | None = None,
    detector: Detector | None = None,
) -> Result:
    """Fit a clone on train, set the threshold on evaluation, and apply it to test.

    With a detector, images with no face are
    named in the result. Such a training image is left out, such a genuine probe is
    a false rejection, and such an impostor probe is left out of the FAR.

    Parameters
    ----------
    estimator : classifier
        Any that gives per-class scores, by ``score_samples``, ``decision_function``
        or ``predict_proba``.
    protocol : Protocol
    far : float, optional
        Set the threshold for this FAR, in place of the EER. It needs at least
        ``3 / far`` impostor trials.
    detector : detector, optional
        Finds the faces first; by default a :class:`FaceVerifier`'s own.

    Examples
    --------
    >>> from skface import make_recipe
    >>> from skface.datasets import make_faces, make_protocol
    >>> protocol = make_protocol(*make_faces(10, 6, random_state=0))
    >>> evaluate(make_recipe("gmm-40x32"), protocol).test.n_genuine
    14
    """
    if not isinstance(protocol, Protocol):
        raise TypeError("protocol must be a Protocol; make_protocol(X, y) makes one.")
    if hasattr(getattr(estimator, "cv", None), "test_fold"):
        raise ValueError(
            "A search with cv=protocol.cv cannot be fitted on train alone. Fit it on "
            "protocol.development, and evaluate its best_estimator_."
        )
    if far is not None:
        check_far(far)
    X, found = _locate(estimator, protocol.X, detector)
    names = sample_names(X)
    train = protocol.splits == "train"
    if not found[train].any():
        raise NoFaceError(no_face_message(names[~found]))
    model = clone(estimator).fit(X[train & found], protocol.subjects[train & found])
    classes = np.unique(protocol.subjects[train])

    matrices, trials = [], []
    for split in ("evaluation", "test"):
        rows = protocol.splits == split
        scores = np.full((rows.sum(), len(classes)), -np.inf)
        if found[rows].any():
            cells = np.ix_(found[rows], client_columns(classes, model.classes_))
            scores[cells] = client_scores(model, X[rows & found])
        matrices.append(scores)
        trials.append(
            Trials.from_scores(
                protocol.y[rows],
                scores,
                classes,
                subjects=protocol.subjects[rows],
                probes=names[rows],
            )
        )
    result = Result.from_trials(trials[0], trials[1], far)
    if isinstance(model, FaceVerifier) and result.operating_point:
        model.operating_point_ = result.operating_point
    return replace(
        result,
        evaluation=replace(result.evaluation, scores=matrices[0]),
        test=replace(result.test, scores=matrices[1]),
        classes=classes,
        no_face=tuple(names[~found].tolist()),
        estimator=model,
    )


def _locate(
    estimator: Any, X: np.ndarray, detector: Detector | None = None
) -> tuple[np.ndarray, np.ndarray]:
    detector = detector or getattr(estimator, "detector", None)
    return find_faces(detector, X, getattr(estimator, "which_face", "largest"))


def search(
    estimator: Any, grid: dict[str, list[Any]], protocol: Protocol
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return the settings with the lowest evaluation EER, and every setting's EER.

    A parameter may be named by its last part, such as ``n_gaussians``, where only
    one has that name.
    """
    from sklearn.model_selection import GridSearchCV

    grid = {_full_name(estimator, name): values for name, values in grid.items()}
    X, y = protocol.development
    X, found = _locate(estimator, X)
    train, held_out = next(protocol.cv.split())
    finder = GridSearchCV(
        estimator,
        grid,
        cv=[(train[found[train]], held_out)],
        refit=False,
        error_score="raise",
        n_jobs=1,
    ).fit(X, y)
    tried = zip(
        finder.cv_results_["params"], finder.cv_results_["mean_test_score"], strict=True
    )
    return finder.best_params_, [
        {"params": p, "eer": 1 - float(score)} for p, score in tried
    ]


def _full_name(estimator: Any, name: str) -> str:
    names = estimator.get_params()
    matches = [name] if name in names else [n for n in names if n.endswith(f"__{name}")]
    if len(matches) != 1:
        choices = matches or sorted({n.rpartition("__")[2] for n in names})
        problem = "could be any of" if matches else "is not among"
        raise ValueError(f"The parameter {name!r} {problem}: {listing(choices, 60)}.")
    return matches[0]
