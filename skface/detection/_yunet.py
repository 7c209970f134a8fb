"""Run YuNet on one image, and read its outputs. Points are complex, ``x + iy``."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_STRIDES = 8, 16, 32
_OUTPUTS = [
    f"{k}_{stride}" for stride in _STRIDES for k in ("cls", "obj", "bbox", "kps")
]

# Boxes whose centres are within this share of the larger one's width are one face.
_SAME_FACE = 0.45

# Hits this close to the best in confidence place its points as well as it does.
_PEERS = 0.05

# YuNet draws a tilted face too upright: the angles of its eye line and of its line to
# the mouth add up to two thirds of the true one. Past 40 degrees they stop growing.
_TILT_GAIN, _MOST_TILT = 1.5, np.radians(45)


class Hit(NamedTuple):
    """One face: its box as a centre and two sides, and its five points."""

    confidence: float
    centre: complex
    across: complex
    down: complex
    points: np.ndarray
    #: Its width in the pixels that the network was given.
    seen_width: float

    @property
    def width(self) -> float:
        return abs(self.across)

    @property
    def turn(self) -> int:
        """The number of quarter turns to the left that set it nearest to upright."""
        return round(np.angle(self.across) / (np.pi / 2)) % 4

    @property
    def tilt(self) -> float:
        """Estimate the face's angle to its box, in radians."""
        right, left, _, mouth_right, mouth_left = self.points
        to_mouth = (mouth_right + mouth_left - right - left) / 1j
        angles = np.angle(np.array([left - right, to_mouth]) / self.across)
        return float(np.clip(_TILT_GAIN * angles.sum(), -_MOST_TILT, _MOST_TILT))

    def moved(self, corner: complex, unit: complex) -> Self:
        """Map each point ``p`` to ``corner + unit * p``."""
        return self._replace(
            centre=corner + unit * self.centre,
            across=unit * self.across,
            down=unit * self.down,
            points=corner + unit * self.points,
        )

    def overlaps(self, other: Self) -> bool:
        reach = _SAME_FACE * max(self.width, other.width)
        return abs(self.centre - other.centre) < reach


def find(session: "InferenceSession", rgb: np.ndarray, least: float) -> list[Hit]:
    """Return the faces of at least this confidence, the surest first."""
    rows, columns = -(-np.array(rgb.shape[:2]) // _STRIDES[-1]) * _STRIDES[-1]
    bgr = np.zeros((1, 3, rows, columns), np.float32)
    bgr[0, :, : rgb.shape[0], : rgb.shape[1]] = rgb.transpose(2, 0, 1)[::-1]
    outputs = session.run(_OUTPUTS, {session.get_inputs()[0].name: bgr})
    hits = []
    for i, stride in enumerate(_STRIDES):
        is_face, is_object, boxes, points = (o[0] for o in outputs[4 * i : 4 * i + 4])
        confidences = np.sqrt(is_face.clip(0, 1) * is_object.clip(0, 1)).ravel()
        for cell in np.flatnonzero(confidences >= least).tolist():
            row, column = divmod(cell, columns // stride)
            (x, y), (width, height) = boxes[cell, :2], np.exp(boxes[cell, 2:])
            five = points[cell].astype(float).view(complex)
            hit = Hit(
                confidence=float(confidences[cell]),
                centre=complex(x, y),
                across=width,
                down=1j * height,
                points=five,
                seen_width=width * stride,
            )
            hits.append(hit.moved(stride * complex(column, row), stride))
    return _merge(hits)


def _merge(hits: Iterable[Hit]) -> list[Hit]:
    """Make one hit of those on each face, with the mean of their points."""
    groups: list[list[Hit]] = []
    for hit in sorted(hits, key=lambda hit: -hit.confidence):
        if group := next((g for g in groups if hit.overlaps(g[0])), None):
            group.append(hit)
        else:
            groups.append([hit])
    return [_mean(group) for group in groups]


def _mean(group: list[Hit]) -> Hit:
    best = group[0]
    peers = [hit.points for hit in group if hit.confidence > best.confidence - _PEERS]
    return best._replace(points=np.mean(peers, axis=0))
