"""One vector per face, from a pretrained network."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from .._output import FixedFaceMixin, numbered_names
from .._parallel import parallel_map, slices
from .._validation import check_choice, check_positive
from ..alignment import FaceVariant
from ..networks import Network, find_network, load_session
from ..photos import Face, Samples, as_faces, cut_colour

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_SIDE = 112
_CENTRE = (_SIDE - 1) / 2 * (1 + 1j)

#: Where ArcFace-style networks expect the five points.
ARCFACE_POINTS = (
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
)
_POINTS = np.array(ARCFACE_POINTS).view(complex).ravel()

_TYPES = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(double)": "f8"}


class FaceEmbedder(FixedFaceMixin, TransformerMixin, BaseEstimator):
    """Describe each face by a pretrained network: SFace [1]_, or one of your own.

    It needs the extra ``pretrained``, downloads 11 MB once, and learns nothing. A
    face is aligned in colour to 112x112 pixels by its five landmarks, or by its eyes
    if only those are known. Without eyes, its box or the whole image is that window.

    Parameters
    ----------
    model : "sface" or path, default="sface"
        The network, or any ArcFace-style ONNX file: one that takes floats of shape
        (n, 3, 112, 112), where n may be fixed, and gives (n, n_features).
    precision : {"int8", "float32"}, default="int8"
        In 8-bit integers, SFace is more than twice as fast, and its vectors and errors
        differ a little. A network of your own, and any with ``providers``,
        ``scaling`` or ``channels`` changed, runs as its file says.
    scaling : (offset, divisor) or "auto", default="auto"
        The network gets ``(x - offset) / divisor``, for ``x`` from 0 to 255. "auto"
        follows InsightFace: (0, 1) for a network that first subtracts and scales,
        as SFace does, and (127.5, 127.5) for any other.
    channels : {"rgb", "bgr"}, default="rgb"
        The order of the colours, which no file tells. AdaFace takes "bgr".
    providers : list, optional
        ONNX Runtime's execution providers, such as ``["CUDAExecutionProvider"]``; by
        default the CPU.
    sha256 : str, optional
        The checksum that the network must have. :func:`save` fills it in.
    n_jobs : int, optional
        Number of threads; all cores by default.

    See Also
    --------
    FaceDetector : Finds the landmarks.
    PopulationNormalizer : Compares the vectors.

    References
    ----------
    .. [1] Y. Zhong et al., "SFace: sigmoid-constrained hypersphere loss for robust
       face recognition", IEEE Transactions on Image Processing 30, 2021.

    Examples
    --------
    >>> faces = FaceDetector().detect("party.jpg")  # doctest: +SKIP
    >>> vectors = FaceEmbedder().transform(faces)  # doctest: +SKIP
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "sface",
        *,
        precision: str = "int8",
        scaling: tuple[float, float] | str = "auto",
        channels: str = "rgb",
        providers: Sequence[Any] | None = None,
        sha256: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.precision = precision
        self.scaling = scaling
        self.channels = channels
        self.providers = providers
        self.sha256 = sha256
        self.n_jobs = n_jobs

    @property
    def network(self) -> Network:
        """The record of the network, as it is used here."""
        network = find_network(self.model)
        check_choice(self.precision, "precision", ("int8", "float32"))
        if self.precision == "float32":
            network = network._replace(ranges=None)
        if self.channels != "rgb":
            network = network._replace(population=None, ranges=None)
        if isinstance(self.scaling, str) and self.scaling == "auto":
            return network
        if np.shape(self.scaling) != (2,):
            raise ValueError(
                f"scaling must be (offset, divisor), not {self.scaling!r}."
            )
        scaling = float(self.scaling[0]), check_positive(self.scaling[1], "scaling[1]")
        if scaling == network.scaling:
            return network
        return network._replace(scaling=scaling, population=None, ranges=None)

    def transform(self, X: Samples) -> np.ndarray:
        """Describe the faces.

        Parameters
        ----------
        X : list of Face or of photos
            Faces that have been found, or aligned windows.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The network's output in float32, not scaled to unit length.
        """
        faces = as_faces(X)
        size = self._session().get_inputs()[0].shape[0]
        size = size if isinstance(size, int) else self.network.batch_size
        batches = [faces[part] for part in slices(len(faces), size)]
        return np.vstack(list(parallel_map(self._batch, batches, self.n_jobs)))

    def get_feature_names_out(self, input_features: None = None) -> np.ndarray:
        """Name the outputs.

        Parameters
        ----------
        input_features : ignored
            There for Pipelines.

        Returns
        -------
        ndarray of shape (n_features,)
            The names, from ``faceembedder0`` on.
        """
        n_features = self._run(np.zeros((1, _SIDE, _SIDE, 3))).shape[1]
        return numbered_names(self, n_features)

    def _batch(self, faces: np.ndarray) -> np.ndarray:
        return self._run(np.array([_window(face) for face in faces]))

    def _run(self, windows: np.ndarray) -> np.ndarray:
        offset, divisor = self.network.scaling
        session, n_faces = self._session(), len(windows)
        (given,) = session.get_inputs()
        check_choice(self.channels, "channels", ("rgb", "bgr"))
        planes = windows.transpose(0, 3, 1, 2)[
            :, :: 1 if self.channels == "rgb" else -1
        ]
        if isinstance(given.shape[0], int):  # A fixed batch is filled with repeats.
            planes = np.resize(planes, given.shape[:1] + list(planes.shape[1:]))
        planes = (np.ascontiguousarray(planes, np.float32) - offset) / divisor
        output = session.run(
            None, {given.name: planes.astype(_TYPES[given.type], copy=False)}
        )[0]
        return output.reshape(len(planes), -1)[:n_faces].astype(np.float32)

    def _session(self) -> "InferenceSession":
        network = self.network
        session = load_session(
            self.model,
            sha256=self.sha256,
            providers=self.providers,
            free_axes=(0,) if network.batch_size > 1 else (),
            ranges=network.ranges,
        )
        given, *others = session.get_inputs()
        if others or given.type not in _TYPES:
            kinds = ", ".join(value.type for value in session.get_inputs())
            raise ValueError(
                f"{self.model} takes {kinds}; an ArcFace-style network takes one "
                "tensor of floats."
            )
        shape = given.shape[1:]
        fits = (
            not isinstance(n, int) or n == m
            for n, m in zip(shape, (3, _SIDE, _SIDE), strict=False)
        )
        if len(shape) != 3 or not all(fits):
            raise ValueError(
                f"{self.model} takes inputs of shape {shape}; an ArcFace-style network "
                f"takes (3, {_SIDE}, {_SIDE})."
            )
        return session


def _window(face: Face) -> np.ndarray:
    """Return the aligned RGB window, with any change that a variant asks for."""
    variant = face if isinstance(face, FaceVariant) else FaceVariant(face)
    photo = face.photo.kept()
    if face.has_eyes:
        points = face.complex_eyes
        if face.landmarks:
            points = np.array(face.landmarks).view(complex).ravel()
        centre, unit = _similarity(points, _POINTS[: len(points)])
    else:
        image, span = photo.view(side=2 * _SIDE)
        centre, size = face.frame((image.height * span, image.width * span))
        unit = max(size.real, size.imag) / _SIDE
    unit /= variant.scale
    corner = centre + unit * (complex(*variant.shift) * _SIDE - _CENTRE)
    window = cut_colour(photo, corner, unit, _SIDE)
    if face.has_eyes and not face.landmarks:
        image, span = photo.view()
        face.check_inside((image.height * span, image.width * span))
    if variant.degrade:
        window = 255 * np.dstack(
            [variant.degrade(c / 255) for c in window.transpose(2, 0, 1)]
        )
    return window[:, ::-1] if variant.mirror else window


def _similarity(points: np.ndarray, targets: np.ndarray) -> tuple[complex, complex]:
    """Fit points to targets by least squares; return the window's centre and step."""
    source, target = points - points.mean(), targets - targets.mean()
    unit = np.vdot(source, source) / np.vdot(source, target)
    return points.mean() + unit * (_CENTRE - targets.mean()), unit
