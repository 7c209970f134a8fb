"""Find faces with a pretrained network."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from .._validation import check_positive, check_share
from ..networks import load_session
from ..photos import Face, Photo
from ._base import BaseDetector
from ._search import search
from ._yunet import find


class FaceDetector(BaseDetector):
    """Find faces and their five landmarks with YuNet [1]_.

    It needs the extra ``pretrained``, and downloads 230 kB once. Faces may be from
    ``min_size`` to filling the frame, and tilted, sideways or upside down. Where a
    sample's eyes or box are given, they say which face is meant.

    Parameters
    ----------
    model : "yunet" or path, default="yunet"
        The network, or an ONNX file with the same outputs.
    min_confidence : float, default=0.75
        Lower values find more faces, and more that are none.
    min_size : float, default=0.015
        The width of the smallest face to look for, as a share of the photo's shorter
        side. It must also be about 20 pixels. Half the size takes four times as long.
    providers : list, optional
        ONNX Runtime's execution providers; by default the CPU.
    sha256 : str, optional
        The checksum that the network must have. :func:`save` fills it in.
    n_jobs : int, optional
        Number of threads; all cores by default.

    See Also
    --------
    EyeLocator : Needs no download.
    FaceEmbedder : Describes the faces.

    References
    ----------
    .. [1] W. Wu, H. Peng and S. Yu, "YuNet: a tiny millisecond-level face detector",
       Machine Intelligence Research 20, 2023.

    Examples
    --------
    >>> [face.box for face in FaceDetector().detect("party.jpg")]  # doctest: +SKIP
    """

    finds_landmarks = True

    def __init__(
        self,
        model: str | os.PathLike[str] = "yunet",
        *,
        min_confidence: float = 0.75,
        min_size: float = 0.015,
        providers: Sequence[Any] | None = None,
        sha256: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.min_confidence = min_confidence
        self.min_size = min_size
        self.providers = providers
        self.sha256 = sha256
        self.n_jobs = n_jobs

    def iter_faces(self, photo: Photo) -> Iterator[Face]:
        return self.detect_largest(photo, share=0)

    def detect_largest(self, photo: Photo, share: float) -> Iterator[Face]:
        """Look for the large faces only, which is quicker in a large photo.

        Parameters
        ----------
        photo : Photo
            It keeps what it decodes.
        share : float
            Faces narrower than this share of the largest may be left out.

        Yields
        ------
        Face
            Each face, from large to small.
        """
        least = check_positive(self.min_confidence, "min_confidence")
        check_share(self.min_size, "min_size")
        session = load_session(
            self.model, sha256=self.sha256, providers=self.providers, free_axes=(2, 3)
        )
        for hit in search(partial(find, session), photo, least, self.min_size, share):
            # The box of a tilted face is upright, with the sides nearest its own.
            sides = abs(hit.across), abs(hit.down)
            is_sideways = abs(hit.across.imag) > abs(hit.across.real)
            half = complex(*sides[:: -1 if is_sideways else 1]) / 2
            start, end = hit.centre - half, hit.centre + half
            yield Face(
                photo,
                box=(start.real, start.imag, end.real, end.imag),
                landmarks=hit.points.view(float).reshape(5, 2),
                confidence=hit.confidence,
            )
