"""What steps that do not take or give a table need, to fit in a Pipeline."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted


class _Rows(TransformerMixin):
    """scikit-learn wraps this ``transform``, to give what ``set_output`` asks for."""

    def transform(self, X: Any) -> np.ndarray:
        samples = self._transform(X)
        return samples.reshape(len(samples), -1)


class _Unwrapped:
    """It leaves these alone, as they are not defined by a ``TransformerMixin``."""

    def transform(self: Any, X: Any) -> np.ndarray:
        """Transform each sample by itself.

        Parameters
        ----------
        X : array-like of length n_samples
            Samples of the kind that ``fit`` was given.

        Returns
        -------
        ndarray of shape (n_samples, ...), or (n_samples, n_features) if flattened
            The transformed samples. Only flattened output follows ``set_output``, as no
            table holds the other.
        """
        check_is_fitted(self)
        return _Rows.transform(self, X) if self._flattens(X) else self._transform(X)

    def fit_transform(self: Any, X: Any, y: object = None) -> np.ndarray:
        """Fit to the samples, and transform them.

        Parameters
        ----------
        X : array-like of length n_samples
            The samples.
        y : None
            Ignored.

        Returns
        -------
        ndarray of shape (n_samples, ...), or (n_samples, n_features) if flattened
            The transformed samples, as from :meth:`transform`.
        """
        return self.fit(X, y).transform(X)


class FlattenMixin(_Unwrapped, _Rows):
    """A transformer that gives windows or bags, or with ``flatten`` a table.

    A subclass supplies ``_transform`` and ``_output_shape``.
    """

    flatten: bool

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Name the values of one sample's output, in the order of flattening.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str, of shape (n_features,)
            The class's name and a number, such as ``dctmod20``.
        """
        check_is_fitted(self)
        return numbered_names(self, int(np.prod(self._output_shape())))

    def _flattens(self, X: Any) -> bool:
        return self.flatten

    def _transform(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def _output_shape(self) -> tuple[int, ...]:
        """Return the shape that ``_transform`` gives to one sample."""
        raise NotImplementedError


class FaceOutputMixin(TransformerMixin, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer that gives faces, whatever ``set_output`` asks for."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None, **kwargs)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing, so that a Pipeline can set the output of its other steps.

        Parameters
        ----------
        transform : str, optional
            Ignored.

        Returns
        -------
        self : object
            This transformer.
        """
        return self

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Name the output, so that a Pipeline can name that of its other steps.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str, of shape (1,)
            Just ``face``.
        """
        return np.array(["face"], dtype=object)


class FixedFaceMixin:
    """A step that takes faces or photos, and learns nothing."""

    def fit(self, X: Any, y: None = None) -> Self:
        """Do nothing, since there is nothing to learn.

        Parameters
        ----------
        X, y : ignored
            There for Pipelines.

        Returns
        -------
        self
            This transformer, unchanged.
        """
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


def numbered_names(transformer: object, count: int) -> np.ndarray:
    """Name outputs as scikit-learn's PCA does: by the class, and a number."""
    prefix = type(transformer).__name__.lower()
    return np.array([f"{prefix}{i}" for i in range(count)], dtype=object)
