"""Find a face and its eyes with the Haar cascades that come with OpenCV.

Points are complex numbers, ``x + iy``, so that a similarity is one product. The
constants were measured on the training images of the MUCT protocol.
"""

import sys
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from ..photos import cut, plausible, to_grey, white_level

Eyes = tuple[complex, complex]

# All of these wheels install one module, cv2, so only one may be there.
_ADVICE = (
    "Run pip uninstall -y opencv-python opencv-python-headless opencv-contrib-python "
    "opencv-contrib-python-headless, and then pip install "
    "opencv-contrib-python-headless. FaceDetector needs no OpenCV."
)


class _Search(NamedTuple):
    side: int  # The image's shorter side, in pixels.
    smallest: float  # The smallest face, as a share of that.
    tilt: float = 0  # In degrees.
    margin: float = 0.25  # Added around the image, for faces that fill the frame.


# Each search after the first looks only for faces this much larger than any so far.
_SEARCHES = (
    _Search(200, 0.2),
    _Search(200, 0.2, 25),
    _Search(200, 0.2, -25),
    _Search(80, 0.9, 0, 1),
    _Search(56, 0.9, 0, 1.4),
)
_LARGER = 1.2
# If they find none.
_SMALL_FACES = _Search(600, 0.04)
_FACE_SCALE_STEP = 1.15
_FEWEST_VOTES, _SURE_VOTES = 3, 12

# The eyes in a face box: their middle's offset from its centre, and their
# distance, in box widths.
_BOX_OFFSET, _BOX_EYE_DISTANCE = -0.103j, 0.372

# Each eye is sought in a square patch around its expected place, at a fixed scale.
_EYE_DISTANCE, _PATCH = 48, 60
_CENTRE = (_PATCH - 1) / 2 * (1 + 1j)
_EYE_IN_BOX = 0.5 + 0.69j
# Both eyes are found too far out, by this share of their distance.
_INWARD = 0.016

# A doubtful face is looked at again in a patch of this side, at these tilts, with
# its eyes this far apart.
_PROFILE_PATCH, _PROFILE_TILTS, _PROFILE_EYE_DISTANCE = 64, (-12, 0, 12), 15


class Cascades:
    """OpenCV's cascades. One instance must not be used by two threads at once."""

    def __init__(self) -> None:
        try:
            import cv2
        except ImportError as error:
            raise ImportError(
                f"Locating eyes needs OpenCV ({error}). {_ADVICE}"
            ) from error
        self.cv2: Any = cv2
        self.face, self.right_eye, self.left_eye = map(
            self._load, ("frontalface_alt2", "righteye_2splits", "lefteye_2splits")
        )

    @cached_property
    def profile(self) -> Any:
        """The cascade for turned faces, which few photos need."""
        return self._load("profileface")

    def _load(self, name: str) -> Any:
        """Read a cascade of the installed OpenCV: pip's, conda's or Debian's."""
        cv2, file = self.cv2, f"haarcascade_{name}.xml"
        folders = [Path(cv2.__file__ or "").parent / "data"]
        folders += Path(sys.base_prefix).glob("share/opencv*/haarcascades")
        folders += Path(sys.base_prefix).glob("Library/etc/haarcascades")
        paths = [folder / file for folder in folders if (folder / file).is_file()]
        if paths and hasattr(cv2, "CascadeClassifier"):
            # OpenCV cannot open a path with accents on Windows, so Python reads it.
            flags = cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY
            storage = cv2.FileStorage(paths[0].read_text("latin-1"), flags)
            cascade = cv2.CascadeClassifier()
            if cascade.read(storage.getFirstTopLevelNode()):
                return cascade
        raise ImportError(f"This OpenCV has no usable {file}. {_ADVICE}")

    def locate(self, pixels: np.ndarray) -> Iterator[Eyes]:
        """Yield the right and left eye of each face, largest first."""
        white = white_level(pixels)
        for rough in self._confirmed(pixels, white):
            right, left = self._refine(pixels, white, rough)[0]
            inward = _INWARD * (left - right)
            right, left = right + inward, left - inward
            if plausible(pixels.shape, right, left):
                yield right, left

    def _confirmed(self, pixels: np.ndarray, white: float) -> list[Eyes]:
        """Return the rough eyes of each sure face, or else of the surest turned one."""
        sure: list[tuple[float, complex, Eyes]] = []
        doubtful = []
        for search in (*_SEARCHES, _SMALL_FACES):
            if sure and search is _SMALL_FACES:
                break
            least = _LARGER * max((size for size, *_ in sure), default=0)
            for middle, axis, votes in self._faces(pixels, white, search, least):
                if any(abs(middle - other) < abs(axis) for _, other, _ in sure):
                    continue
                eyes = middle - axis / 2, middle + axis / 2
                rough, n_seen = self._refine(pixels, white, eyes)
                if n_seen == 2 or votes >= _SURE_VOTES:
                    sure.append((abs(axis), middle, rough))
                else:
                    doubtful.append((middle, axis, rough))
        if sure:
            return [
                rough for *_, rough in sorted(sure, key=itemgetter(0), reverse=True)
            ]
        turned = [
            (self._profile_votes(pixels, white, middle, axis), rough)
            for middle, axis, rough in doubtful
        ]
        best = sorted(turned, key=itemgetter(0), reverse=True)[:1]
        return [rough for votes, rough in best if votes >= _SURE_VOTES]

    def _profile_votes(
        self, pixels: np.ndarray, white: float, middle: complex, axis: complex
    ) -> int:
        """Count the windows around a face in which it is seen turned either way."""
        votes = 0
        for tilt in _PROFILE_TILTS:
            unit = axis / _PROFILE_EYE_DISTANCE * np.exp(1j * np.radians(tilt))
            corner = middle - unit * _PROFILE_PATCH * (0.5 + 0.44j)
            patch = _as_bytes(cut(pixels, white, corner, unit, _PROFILE_PATCH))
            for view in (patch, patch[:, ::-1].copy()):
                votes += len(
                    self.profile.detectMultiScale(view, 1.1, 0, minSize=(30, 30))
                )
        return votes

    def _faces(
        self, pixels: np.ndarray, white: float, search: _Search, least: float
    ) -> Iterator[tuple[complex, complex, int]]:
        """Yield the eye middle, eye axis and votes of faces with eyes so far apart."""
        shape = np.array(pixels.shape[:2])
        side, smallest, tilt, margin = search
        # The second term bounds the work on long, thin images.
        zoom = min(side / shape.min(), 4 * side / shape.max())
        step = max(1, int(0.5 / zoom))
        size = np.maximum(np.rint(shape[::-1] * zoom).astype(int), 1)
        small = self.cv2.resize(
            to_grey(pixels[::step, ::step], white),
            size,
            interpolation=self.cv2.INTER_AREA,
        )
        frame = size + int(side * margin)
        turn = np.exp(1j * np.radians(tilt))
        origin = complex(*(size - 1) / 2) - turn * complex(*(frame - 1) / 2)
        view = self.cv2.warpAffine(
            _as_bytes(small),
            np.array(
                [
                    [turn.real, -turn.imag, origin.real],
                    [turn.imag, turn.real, origin.imag],
                ]
            ),
            frame,
            flags=self.cv2.INTER_LINEAR | self.cv2.WARP_INVERSE_MAP,
            borderMode=self.cv2.BORDER_REPLICATE,
        )
        boxes, votes = self.face.detectMultiScale2(
            view,
            _FACE_SCALE_STEP,
            _FEWEST_VOTES - 1,
            minSize=[round(max(side * smallest, least * zoom / _BOX_EYE_DISTANCE))] * 2,
        )
        found = [
            (w, x, y, int(n)) for (x, y, w, _), n in zip(boxes, votes, strict=True)
        ]
        for width, x, y, n_votes in sorted(found, reverse=True):
            middle = complex(x, y) + width * (0.5 + 0.5j + _BOX_OFFSET)
            axis = turn * width * _BOX_EYE_DISTANCE
            yield (origin + turn * middle) / zoom, axis / zoom, n_votes

    def _refine(self, pixels: np.ndarray, white: float, eyes: Eyes) -> tuple[Eyes, int]:
        """Move each eye to where the cascades see it; also count the eyes seen."""
        unit = (eyes[1] - eyes[0]) / _EYE_DISTANCE
        pairs = (self.right_eye, self.left_eye), (self.left_eye, self.right_eye)
        moved, n_seen = [], 0
        for eye, (own, other) in zip(eyes, pairs, strict=True):
            corner = eye - unit * (_CENTRE + 5j)
            patch = _as_bytes(cut(pixels, white, corner, unit, _PATCH))
            # In a mirror, a right eye is a left eye: a second opinion.
            mirrored = _PATCH - 1 - _hits(other, patch[:, ::-1]).conj()
            hits = np.append(_hits(own, patch), mirrored)
            if len(hits) >= _FEWEST_VOTES:
                eye, n_seen = (
                    corner + unit * _pupil(patch, _consensus(hits)),
                    n_seen + 1,
                )
            moved.append(eye)
        return (moved[0], moved[1]), n_seen


def _as_bytes(grey: np.ndarray) -> np.ndarray:
    """Stretch to the full range: the cascades skip windows of low contrast."""
    grey = grey - grey.min()
    return np.rint(grey * (255 / max(grey.max(), 0.02))).astype(np.uint8)


def _hits(cascade: Any, patch: np.ndarray) -> np.ndarray:
    """Return the eye centre of every window that the cascade accepts, ungrouped."""
    boxes = cascade.detectMultiScale(
        np.ascontiguousarray(patch), 1.1, 0, maxSize=(42, 42)
    )
    x, y, width, _ = np.reshape(boxes, (-1, 4)).T
    return np.sort(x - 0.5 + 1j * (y - 0.5) + width * _EYE_IN_BOX)


def _consensus(hits: np.ndarray) -> complex:
    """Average the densest cluster of hits."""
    nearness = np.exp(-(np.abs(hits[:, None] - hits) ** 2) / (2 * 3.0**2))
    return np.average(hits, weights=nearness[nearness.sum(axis=1).argmax()])


def _pupil(patch: np.ndarray, eye: complex) -> complex:
    """Draw an estimate towards the dark spot next to it."""
    levels = patch.astype(np.float32)
    darkness = ndimage.gaussian_filter(levels, 4) - ndimage.gaussian_filter(levels, 2)
    offsets = np.arange(_PATCH) + 1j * np.arange(_PATCH)[:, None] - eye
    prior = np.exp(-((offsets.real / 2.7) ** 2 + (offsets.imag / 1.3) ** 2) / 2)
    weights = darkness.clip(0) ** 3 * prior
    return eye + (weights * offsets).sum() / (weights.sum() + 1e-9)
