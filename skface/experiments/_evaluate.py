"""Run an estimator through a protocol."""

from dataclasses import replace
from typing import NamedTuple, cast, overload

import numpy as np
from sklearn.base import BaseEstimator, clone

from ..datasets import PairProtocol, Protocol
from ..detection import Detector, NoFaceError, find_faces, no_face_message
from ..metrics import Trials, check_far, client_columns, client_scores
from ..photos import sample_names
from ..verification import FaceVerifier, FusedVerifier, PairClassifier
from ._fitting import fit_clients, keeps_background, require_unseen
from ._fusion import fuse
from ._pairs import evaluate_pairs
from ._result import PairResult, Result


class Located(NamedTuple):
    """Each sample's face, or the sample itself, and whether a face was found."""

    X: np.ndarray
    found: np.ndarray


@overload
def evaluate(
    estimator: BaseEstimator,
    protocol: Protocol,
    *,
    far: float | None = None,
    detector: Detector | None = None,
) -> Result: ...
@overload
def evaluate(
    estimator: BaseEstimator,
    protocol: PairProtocol,
    *,
    far: float | None = None,
    detector: Detector | None = None,
) -> PairResult: ...
def evaluate(
    estimator: BaseEstimator,
    protocol: Protocol | PairProtocol,
    *,
    far: float | None = None,
    detector: Detector | None = None,
) -> Result | PairResult:
    """Measure an estimator's errors at a threshold that was set on other trials.

    With a :class:`Protocol`, a clone is fitted on train, and the threshold is set on
    evaluation and applied to test. A training image with no face is left out, such a
    genuine probe is a false rejection, and such an impostor probe makes no trial.
    If the protocol has a background, the clone is trained on that, and train only
    enrols. A model that ``fit_background`` has trained on other people keeps that
    training.

    With a :class:`PairProtocol`, each fold is decided at the threshold that is most
    accurate on the others. An estimator that learns is fitted without the people of
    two folds, and each of those gives the other its threshold. A pair in which a
    face is missing is decided as two people.

    Parameters
    ----------
    estimator : estimator
        A classifier that gives per-class scores, by ``score_samples``,
        ``decision_function`` or ``predict_proba``. For pairs, a transformer serves
        too, and its vectors are compared by their cosine. So are the centred class
        scores of a classifier that is neither a transformer nor a verifier.
    protocol : Protocol or PairProtocol
        The samples, and what each is for.
    far : float, optional
        Set the threshold for this FAR, in place of the EER or the best accuracy. It
        needs at least ``3 / far`` impostor trials.
    detector : detector, optional
        Finds the faces first; by default a :class:`FaceVerifier`'s own.

    Returns
    -------
    result : Result or PairResult
        The rates, the trials, and the images with no face.

    Examples
    --------
    >>> from skface import make_recipe
    >>> from skface.datasets import make_faces, make_protocol
    >>> protocol = make_protocol(*make_faces(10, 6, random_state=0))
    >>> evaluate(make_recipe("gmm-40x32"), protocol).test.n_genuine
    14
    """
    if not isinstance(protocol, Protocol | PairProtocol):
        raise TypeError(
            "protocol must be a Protocol or a PairProtocol; make_protocol(X, y) and "
            "PairProtocol(pairs, same) make them."
        )
    if hasattr(getattr(estimator, "cv", None), "test_fold"):
        raise ValueError(
            "A search with cv=protocol.cv cannot be fitted on train alone. Fit it on "
            "protocol.development, and evaluate its best_estimator_."
        )
    if far is not None:
        check_far(far)
    if isinstance(estimator, PairClassifier):
        estimator = estimator.estimator
    located = locate(estimator, protocol.X, detector, which_face(estimator, protocol))
    return evaluate_located(estimator, protocol, located, far)


def which_face(estimator: BaseEstimator, protocol: Protocol | PairProtocol) -> str:
    """Say which face a photo of several means; the protocol's choice comes first."""
    own = getattr(estimator, "which_face", None) or "main"
    return getattr(protocol, "which_face", None) or own


def locate(
    estimator: BaseEstimator, X: np.ndarray, detector: Detector | None, which: str
) -> Located:
    """Find the faces with the detector, or else with the estimator's own."""
    detector = detector or getattr(estimator, "detector", None)
    located = Located(*find_faces(detector, X, which))
    if not located.found.any():
        raise NoFaceError(no_face_message(sample_names(located.X)))
    return located


def evaluate_located(
    estimator: BaseEstimator,
    protocol: Protocol | PairProtocol,
    located: Located,
    far: float | None,
) -> Result | PairResult:
    """Do the rest of :func:`evaluate`, once the faces are found."""
    X, found = located
    if isinstance(estimator, FusedVerifier) and not keeps_background(estimator):
        return _evaluate_fused(estimator, protocol, located, far)
    if isinstance(protocol, PairProtocol):
        return evaluate_pairs(estimator, protocol, X, found, far)
    names = sample_names(X)
    train = protocol.splits == "train"
    if not found[train].any():
        raise NoFaceError(no_face_message(names[~found]))
    training = X[train & found], protocol.subjects[train & found]
    background = found & (protocol.splits == "background")
    splits = {name: protocol.splits == name for name in ("evaluation", "test")}
    if keeps_background(estimator):
        require_unseen(estimator, X[found & (splits["evaluation"] | splits["test"])])
    model = fit_clients(
        estimator, training, (X[background], protocol.subjects[background])
    )

    scores, trials = {}, {}
    for name, rows in splits.items():
        classes = protocol.clients[name]
        scores[name] = score_matrix(model, X[rows & found], found[rows], classes)
        trials[name] = Trials.from_scores(
            protocol.y[rows],
            scores[name],
            classes,
            subjects=protocol.subjects[rows],
            probes=names[rows],
            attributes={key: cells[rows] for key, cells in protocol.attributes.items()},
            every_claim=protocol.every_claim,
        )
    result = Result.from_trials(trials["evaluation"], trials["test"], far)
    if isinstance(model, FaceVerifier) and result.operating_point:
        model.operating_point_, model.margins_ = result.operating_point, {}
    evaluation, test = (
        replace(result.splits[name], scores=scores[name], X=X[rows], y=protocol.y[rows])
        for name, rows in splits.items()
    )
    return replace(
        result,
        evaluation=evaluation,
        test=test,
        classes=classes,
        no_face=tuple(names[~found].tolist()),
        estimator=model,
        train=training,
    )


def _evaluate_fused(
    estimator: FusedVerifier,
    protocol: Protocol | PairProtocol,
    located: Located,
    far: float | None,
) -> Result | PairResult:
    """Evaluate each system, and fuse the results: the protocol has held-out trials."""
    results = []
    for system in estimator.verifier.systems:
        X, found = locate(system, located.X, None, which_face(system, protocol))
        results.append(
            evaluate_located(system, protocol, Located(X, found & located.found), far)
        )
    fused = fuse(results, far)
    if isinstance(fused, PairResult):
        return fused
    systems = [cast(Result, result).estimator for result in results]
    model = clone(estimator).set_fitted(systems, fused.estimator)
    model.operating_point_ = fused.operating_point
    return replace(fused, estimator=model)


def score_matrix(
    model: BaseEstimator, faces: np.ndarray, found: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """Return (len(found), n_classes) scores of the faces that were found.

    A probe with no face scores minus infinity, as does a client who had none.
    """
    scores = np.full((len(found), len(classes)), -np.inf)
    if found.any():
        columns = client_columns(classes, model.classes_)
        cells = np.ix_(found, columns[columns >= 0])
        scores[cells] = client_scores(model, faces)[:, columns >= 0]
    return scores
