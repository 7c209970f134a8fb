"""Join the vectors of several streams of features."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import FeatureUnion


class StreamUnion(FeatureUnion):
    """A ``FeatureUnion`` of dense vectors that several threads may use at once.

    scikit-learn's sets the warning filters anew for each transformer. All threads share
    those, so two that do it together can leave the application with none.

    Parameters
    ----------
    transformer_list : list of (str, transformer)
        The streams; "drop" leaves one out.
    n_jobs : int, optional
        Ignored: the streams run in turn, and each uses all cores.
    transformer_weights : dict, optional
        A factor for each stream that it names.
    verbose : bool, default=False
        Ignored.
    verbose_feature_names_out : bool, default=True
        Whether a feature's name starts with its stream's.

    See Also
    --------
    skface.make_recipe : The supervector recipes join their streams with it.

    Examples
    --------
    >>> from sklearn.preprocessing import Normalizer
    >>> streams = [("a", Normalizer()), ("b", Normalizer())]
    >>> StreamUnion(streams, transformer_weights={"b": 2}).fit_transform([[0, 3]])
    array([[0., 1., 0., 2.]])
    """

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: ArrayLike | None = None) -> np.ndarray:
        return self._joined(lambda stream: stream.fit_transform(X, y))

    def transform(self, X: Any) -> np.ndarray:
        return self._joined(lambda stream: stream.transform(X))

    def _joined(self, output_of: Callable[[Any], ArrayLike]) -> np.ndarray:
        weights = self.transformer_weights or {}
        outputs = [
            weights.get(name, 1) * np.asarray(output_of(stream))
            for name, stream in self.transformer_list
            if stream != "drop"
        ]
        return np.hstack(outputs)
