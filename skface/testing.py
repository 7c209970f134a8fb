"""Property tests for your own transformers. They need Hypothesis."""

import copy
import pickle
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from ._validation import object_array
from .datasets import make_faces
from .detection import NoFaceError
from .photos import Face

try:
    from hypothesis import HealthCheck, find, settings
    from hypothesis import strategies as st
    from hypothesis.errors import NoSuchExample
except ImportError as error:
    raise ImportError(
        "skface.testing needs Hypothesis: pip install hypothesis"
    ) from error

__all__ = ["bags", "check_transformer", "faces", "windows"]

_WINDOW, _BAG = (80, 64), (35, 18)
_N_PEOPLE, _N_IMAGES = 16, 4  # To fit on.
_seeds = st.integers(0, 2**16)


def windows(
    shape: tuple[int, int] = _WINDOW, *, min_size: int = 1, max_size: int = 6
) -> st.SearchStrategy[np.ndarray]:
    """Generate batches of grey windows, as :class:`~skface.FaceNormalizer` cuts them.

    A window is flat, has an edge or one odd pixel, or is noise.

    Parameters
    ----------
    shape : (rows, columns), default=(80, 64)
        Size of a window.
    min_size, max_size : int, default=1 and 6
        Bounds of the number of windows in a batch.

    Returns
    -------
    hypothesis.strategies.SearchStrategy
        A strategy for float32 arrays of shape (n, rows, columns), from 0 to 1.

    Examples
    --------
    >>> from hypothesis import given
    >>> from skface import TanTriggs
    >>> @given(windows((20, 16)))
    ... def test_output_is_bounded(X):
    ...     assert np.abs(TanTriggs(tau=10).fit_transform(X)).max() <= 10
    >>> test_output_is_bounded()
    """
    return _batches(_images(shape), shape, min_size, max_size)


def bags(
    shape: tuple[int, int] = _BAG, *, min_size: int = 1, max_size: int = 6
) -> st.SearchStrategy[np.ndarray]:
    """Generate batches of bags of vectors, as :class:`~skface.DCTMod2` makes them.

    A bag is Gaussian noise of some mean and spread; with no spread, all its values
    are equal.

    Parameters
    ----------
    shape : (n_vectors, n_features), default=(35, 18)
        Size of a bag.
    min_size, max_size : int, default=1 and 6
        Bounds of the number of bags in a batch.

    Returns
    -------
    hypothesis.strategies.SearchStrategy
        A strategy for float32 arrays of shape (n, n_vectors, n_features).
    """
    spreads = st.sampled_from([0, 1, 0.01, 10])
    bag = st.builds(partial(_bag, shape), st.integers(-10, 10), spreads, _seeds)
    return _batches(bag, shape, min_size, max_size)


def faces(
    shape: tuple[int, int] = (112, 92), *, min_size: int = 1, max_size: int = 6
) -> st.SearchStrategy[np.ndarray]:
    """Generate batches of :class:`~skface.Face`, with eyes.

    The photo is a drawn face, or in its place an image as :func:`windows` makes.

    Parameters
    ----------
    shape : (rows, columns), default=(112, 92)
        Size of a photo.
    min_size, max_size : int, default=1 and 6
        Bounds of the number of faces in a batch.

    Returns
    -------
    hypothesis.strategies.SearchStrategy
        A strategy for arrays of Face, of shape (n,).
    """
    face = st.builds(partial(_face, shape), _images(shape) | st.none(), _seeds)
    return st.lists(face, min_size=min_size, max_size=max_size).map(object_array)


def _batches(
    samples: st.SearchStrategy, shape: tuple[int, int], min_size: int, max_size: int
) -> st.SearchStrategy[np.ndarray]:
    batches = st.lists(samples, min_size=min_size, max_size=max_size)
    return batches.map(lambda batch: np.array(batch, np.float32).reshape(-1, *shape))


@st.composite
def _images(draw: st.DrawFn, shape: tuple[int, int]) -> np.ndarray:
    levels = st.integers(0, 255)
    image = np.full(shape, draw(levels))
    kind = draw(st.sampled_from(["flat", "noise", "edge", "pixel"]))
    if kind == "noise":
        image = np.random.default_rng(draw(_seeds)).integers(256, size=shape)
    elif kind != "flat":
        row, column = (draw(st.integers(0, size - 1)) for size in shape)
        place = np.s_[row:, column:] if kind == "edge" else np.s_[row, column]
        image[place] = draw(levels)
    return image / 255


def _bag(shape: tuple[int, int], mean: int, spread: float, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).normal(mean, spread, shape)


def _face(shape: tuple[int, int], image: np.ndarray | None, seed: int) -> Face:
    [drawn], _ = make_faces(1, 1, shape=shape, random_state=seed)
    if image is None:
        return drawn
    pixels = np.rint(255 * image).astype(np.uint8)
    return Face(pixels, drawn.right_eye, drawn.left_eye)


def check_transformer(
    estimator: BaseEstimator,
    inputs: st.SearchStrategy | None = None,
    *,
    X: Any = None,
    y: Any = None,
    max_examples: int = 30,
    tolerance: float = 1e-3,
) -> None:
    """Hold a transformer to the properties that skface's own have.

    - No sample's result depends on the rest of its batch, or on their order.
    - ``fit`` and ``transform`` leave their input as it was.
    - The output is finite, also for a flat image.
    - A fitted clone and an unpickled copy give the same results.

    The examples are the same on every run, and any ``random_state`` that is None
    is seeded. A detector may raise :class:`~skface.detection.NoFaceError`.

    Parameters
    ----------
    estimator : transformer
        It may be a Pipeline, and is not changed.
    inputs : hypothesis.strategies.SearchStrategy, optional
        Gives the batches to transform. By default it is the first that the
        estimator takes of :func:`faces`, :func:`windows`, :func:`bags`, and
        windows as flat rows.
    X : array-like, optional
        What to fit on. By default it is 64 samples of the kind that ``inputs``
        gives, of 16 people. With ``X``, give ``inputs`` too.
    y : array-like, optional
        The labels of ``X``.
    max_examples : int, default=30
        Number of batches to try.
    tolerance : float, default=1e-3
        Results are the same if they differ by at most this share of the largest
        output, which allows for rounding in float32.

    Raises
    ------
    AssertionError
        If a property fails. It names the property and shows the smallest batch
        that was found, which is also its attribute ``example``.

    Examples
    --------
    >>> from sklearn.preprocessing import FunctionTransformer
    >>> check_transformer(FunctionTransformer(np.sqrt))
    >>> check_transformer(FunctionTransformer(lambda X: X - X.mean(axis=0)))
    Traceback (most recent call last):
    AssertionError: FunctionTransformer: a sample's result depends on its batch...
    """
    estimator = clone(estimator)
    for name, value in estimator.get_params().items():
        if value is None and name.split("__")[-1] == "random_state":
            estimator.set_params(**{name: 0})
    # NaN is reported with its example, so NumPy need not warn of it.
    with np.errstate(all="ignore"):
        if inputs is None and X is not None:
            raise ValueError("With X, also give inputs of its kind, such as windows().")
        if inputs is None:
            inputs, X = _first_accepted(estimator)
        elif X is None:
            X = _samples_like(_smallest(inputs, len, max_examples))
        if y is None:
            y = _labels(X)
        checker = _Checker(estimator, X, y, tolerance)
        example = _smallest(inputs, checker.fault, max_examples)
        if example is not None:
            raise _failure(estimator, checker.fault(example), example)
        if fault := checker.fault(X) or checker.fault_of_fit:
            raise _failure(estimator, fault, X)


class _Checker:
    """A fitted transformer, and the copies that must agree with it."""

    def __init__(self, estimator: Any, X: Any, y: Any, tolerance: float) -> None:
        self.tolerance, self.fault_of_fit = tolerance, ""
        given = copy.deepcopy(X)
        self.fitted = clone(estimator).fit(given, y)
        if not _equal(given, X):
            self.fault_of_fit = "fit changes its input"
        self.copies = {"a fitted clone": clone(estimator).fit(copy.deepcopy(X), y)}
        try:
            self.copies["an unpickled copy"] = pickle.loads(pickle.dumps(self.fitted))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            self.fault_of_fit = f"it cannot be pickled ({error})"
        self.scale = 0.0
        with suppress(Exception):  # `fault` reports it, with a smaller example.
            self.scale = _largest(_numbers(self.fitted.transform(copy.deepcopy(X))))

    def fault(self, X: Any) -> str:
        """Say which property fails for this batch, or nothing."""
        try:
            return next(self._faults(X), "")
        except NoFaceError:
            return ""
        except Exception as error:
            return f"transform raises {error!r}"

    def _faults(self, X: Any) -> Iterator[str]:
        def run(model: Any, rows: slice = slice(None)) -> list[np.ndarray]:
            return _numbers(model.transform(copy.deepcopy(X[rows])))

        given = copy.deepcopy(X)
        results = _numbers(self.fitted.transform(given))
        if not _equal(given, X):
            yield "transform changes its input"
        if len(results) != len(X):
            yield f"transform gives {len(results)} results for {len(X)} samples"
        if not all(np.isfinite(result).all() for result in results):
            yield "the output is not finite (NaN or infinity)"
        slack = self.tolerance * max(self.scale, _largest(results))
        alone = [run(self.fitted, slice(i, i + 1))[0] for i in range(len(X))]
        if not _close(alone, results, slack):
            yield "a sample's result depends on its batch"
        if not _close(run(self.fitted, slice(None, None, -1)), results[::-1], slack):
            yield "the results depend on the order of the batch"
        for name, model in self.copies.items():
            if not _close(run(model), results, slack):
                yield f"{name} gives other results"


def _first_accepted(estimator: Any) -> tuple[st.SearchStrategy, np.ndarray]:
    """Return the first strategy that the estimator takes, and training data."""
    rows = windows().map(lambda X: X.reshape(len(X), -1))
    kinds = {"faces": faces(), "windows": windows(), "bags": bags(), "rows": rows}
    refusals = []
    for kind, inputs in kinds.items():
        X = _samples_like(_smallest(inputs, len, 1))
        try:
            model = clone(estimator).fit(copy.deepcopy(X), _labels(X))
            _numbers(model.transform(copy.deepcopy(X)))
        except Exception as error:
            refusals.append(f"{kind}: {error!r}")
        else:
            return inputs, X
    name = type(estimator).__name__
    raise AssertionError("\n  ".join([f"{name} fails on every input:", *refusals]))


def _samples_like(example: Any) -> np.ndarray:
    """Make ordinary training samples of the kind and shape that a batch has."""
    first = example[0]
    if isinstance(first, Face):
        shape = first.pixels().shape[:2]
        X, _ = make_faces(_N_PEOPLE, _N_IMAGES, shape=shape, random_state=0)
        return X
    size = (_N_PEOPLE * _N_IMAGES, *np.shape(first))
    return np.random.default_rng(0).random(size, np.float32)


def _labels(X: Any) -> np.ndarray:
    """Make up people for training samples."""
    return np.arange(len(X)) // _N_IMAGES


def _smallest(inputs: st.SearchStrategy, condition: Any, max_examples: int) -> Any:
    """Return the simplest example that meets the condition, or None."""
    options = settings(
        max_examples=max_examples,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    with suppress(NoSuchExample):
        return find(
            inputs, lambda X: bool(condition(X)), settings=options, random=Random(0)
        )
    return None


def _failure(estimator: Any, fault: str, example: Any) -> AssertionError:
    with np.printoptions(threshold=40, edgeitems=2):
        error = AssertionError(
            f"{type(estimator).__name__}: {fault}. The smallest example has "
            f"{len(example)} sample(s):\n{example!r}"
        )
    vars(error)["example"] = example
    return error


def _numbers(batch: Any) -> list[np.ndarray]:
    """Return each sample as an array; a face as its eyes and pixels."""
    if hasattr(batch, "toarray"):
        batch = batch.toarray()
    samples = batch if isinstance(batch, list | tuple) else np.asarray(batch)
    return [_as_array(sample) for sample in samples]


def _as_array(sample: Any) -> np.ndarray:
    if not isinstance(sample, Face):
        return np.array(sample, dtype=float)
    eyes = [*(sample.right_eye or ()), *(sample.left_eye or ())]
    return np.append(eyes, sample.pixels())


def _largest(results: list[np.ndarray]) -> float:
    return max(np.abs(r).max(initial=0, where=np.isfinite(r)) for r in results)


def _equal(batch: Any, other: Any) -> bool:
    return _close(_numbers(batch), _numbers(other), 0)


def _close(found: list[np.ndarray], expected: list[np.ndarray], slack: float) -> bool:
    return len(found) == len(expected) and all(
        a.shape == b.shape and np.allclose(a, b, rtol=0, atol=slack)
        for a, b in zip(found, expected, strict=True)
    )
