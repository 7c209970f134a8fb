"""Several systems as one estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from ..detection import Detector, FaceTable
from ..metrics import ScoreCalibrator
from ._calibration import Calibration
from ._face_verifier import Enrolment, FaceVerifier
from ._joint import JointVerifier


class FusedVerifier(FaceVerifier):
    """Several systems as one, whose scores are joined by logistic regression.

    It does all that a :class:`FaceVerifier` does. ``fit`` learns the weights by
    cross-validation over people, on trials that the systems were not trained on;
    :func:`evaluate` learns them on the evaluation split instead, as :func:`fuse` does.
    Where some systems find no face, the others decide. A score is a log-likelihood
    ratio.

    Parameters
    ----------
    systems : list of (str, estimator)
        Each is a :class:`FaceVerifier`, a verifier, or a Pipeline that ends in one. A
        search reaches their parameters as ``name__parameter``.
    detector : detector, optional
        Finds the face for all of them. By default each uses its own.
    calibration : Calibration, optional
        Makes ``fit`` set the threshold.
    which_face : {"main", "largest", "central"}, default="main"
        The face that ``detector`` takes of several.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Attributes
    ----------
    verifier_ : skface.verification.JointVerifier
        Has the fitted ``systems_``, and the weights in ``calibrator_``.
    classes_ : ndarray of shape (n_clients,)
        The enrolled clients, sorted.

    See Also
    --------
    fuse : Joins results that you have already.

    Examples
    --------
    >>> from skface import CosineVerifier, PLDAVerifier
    >>> rng, y = np.random.default_rng(0), np.arange(36) // 3
    >>> X = rng.normal(size=(12, 20))[y] + rng.normal(0, 0.5, (36, 20))
    >>> model = FusedVerifier([("cosine", CosineVerifier()), ("plda", PLDAVerifier())])
    >>> model.fit(X, y).predict(X[[0, 3]]).tolist()
    [0, 1]
    """

    # Each system has its own.
    features = extension = max_background = None
    n_degraded = n_turned = n_cropped = 0

    def __init__(
        self,
        systems: Sequence[tuple[str, BaseEstimator]],
        *,
        detector: Detector | None = None,
        calibration: Calibration | None = None,
        which_face: str = "main",
        n_jobs: int | None = None,
    ) -> None:
        self.systems = systems
        self.detector = detector
        self.calibration = calibration
        self.which_face = which_face
        self.n_jobs = n_jobs

    @property
    def verifier(self) -> JointVerifier:  # type: ignore[override]
        """The systems, each as a :class:`FaceVerifier`, behind one verifier."""
        names = [name for name, _ in self.systems]
        is_taken = set(names) & set(super().get_params(deep=False))
        if (
            not names
            or len(set(names)) < len(names)
            or is_taken
            or "__" in " ".join(names)
        ):
            raise ValueError(
                "systems needs a (name, estimator) for each, with distinct names that "
                f"have no '__' and are no parameter's; got {names}."
            )
        return JointVerifier([FaceVerifier.wrap(system) for _, system in self.systems])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters.

        Parameters
        ----------
        deep : bool, default=True
            Add each system by its name, and its parameters.

        Returns
        -------
        dict
            The values, by name.
        """
        params = super().get_params(deep)
        for name, system in self._named().items() if deep else ():
            params[name] = system
            params |= {f"{name}__{k}": v for k, v in system.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters, or replace a system by its name.

        Parameters
        ----------
        **params : dict
            As :meth:`get_params` names them.

        Returns
        -------
        self
            This estimator.
        """
        self.systems = params.pop("systems", self.systems)
        if (named := self._named()).keys() & params.keys():
            self.systems = [(name, params.pop(name, s)) for name, s in named.items()]
        return super().set_params(**params)

    def set_fitted(
        self, systems: Sequence[FaceVerifier], calibrator: ScoreCalibrator
    ) -> Self:
        """Take systems and weights that have been fitted elsewhere.

        Parameters
        ----------
        systems : list of FaceVerifier
            Fitted, with their clients, in the order of ``systems``.
        calibrator : ScoreCalibrator
            Fitted to their scores.

        Returns
        -------
        self
            The fitted system, with no threshold.
        """
        self._reset()
        self.features_, self.skipped_ = None, []
        self.verifier_ = JointVerifier.from_fitted(systems, calibrator)
        self.has_eyes_ = any(system.has_eyes_ for system in systems)
        for system in systems:
            self.background_images_ |= system.background_images_
            self.client_images_ |= system.client_images_
        return self

    def takes_numbers(self, X: Any) -> bool:
        return all(system.takes_numbers(X) for system in self.verifier.systems)

    def _named(self) -> dict[str, Any]:
        try:
            return dict(self.systems)
        except (TypeError, ValueError):  # Only fit may refuse a parameter.
            return {}

    def _describe(self, table: FaceTable, is_strict: bool = False) -> None:
        super()._describe(table, is_strict)
        for row in table:
            if row.sample is not None and all(part is None for part in row.sample):
                row.status, row.sample = "no face", None

    def _templates(self, people: Sequence[Enrolment]) -> list[np.ndarray]:
        """Let each system enrol in its own way, which may be with an extension."""
        joint: Any = self.verifier_
        if not any(system.extension for system in joint.systems_):
            return super()._templates(people)
        templates = []
        for table, label, earlier in people:
            parts = joint.unpack(earlier)
            for k, system in enumerate(joint.systems_):
                if own := system.read(table.column("face")).found:
                    (parts[k],) = system.make_templates([(own, label, parts[k])])
            templates.append(joint.pack(parts))
        return templates

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = self.takes_numbers(np.empty((1, 1)))
        return tags
