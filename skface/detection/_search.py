"""Search a photo at every size and in every orientation, but no more than needed.

YuNet sees roughly upright faces from 10 to 300 pixels wide, and responds faintly to the
others. So a photo is searched from coarse to fine, and each hit is then judged by
itself: unless it is a sure face that was seen well, it is looked at again, at a good
size and in each orientation. No face can end or redirect the search for another.

The numbers were chosen with ``benchmarks/pretrained.py``.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import product

import numpy as np
from PIL import Image

from ..photos import Photo, cut_colour
from ._yunet import Hit

Finder = Callable[[np.ndarray, float], list[Hit]]

# A hit's confidence: enough to look closer at a large one, at a small one, and enough
# to look no further. Faces that are upside down reach 0.9.
_FAINT, _FAINT_IF_SMALL, _SURE = 0.1, 0.3, 0.91
# Upright is likelier, so a turned face must be this much surer than the same one
# upright, and this much surer than the least confidence.
_TURN_MARGIN, _TURN_DOUBT = 0.02, 0.1
# The angles at which a doubtful face is tried, in degrees.
_ANGLES = 90, -90, 180, 45, -45

# In pixels: the shorter side of the first search, the longer side of the view that it
# is made from, and the width of the smallest face that gives a hit.
_FIRST_SIDE, _FIRST_VIEW, _LEAST_WIDTH = 240, 640, 11
# One search is at most this many times as fine as the last. A view is not resized by
# less than the other factor.
_MOST_STEP, _LEAST_SHRINK = 5, 1.3
_TILE, _TILE_OVERLAP = 1056, 96

# Widths at which a face's points are placed well, and the most tilt, in degrees.
_GOOD_WIDTHS, _GOOD_TILT = (48, 200), 10
_SMALL_WIDTH = 20
# A closer look has this side, and a face of this width.
_CLOSE_SIDE, _CLOSE_WIDTH, _MOST_LOOKS = 128, 76, 4
# A photo that is all face is looked at in a frame this many times its size.
_FRAME = 1.4
# Images are brightened up to this mean, as a share of white.
_DARK = 0.4


def search(
    find: Finder, photo: Photo, least: float, min_size: float, share: float
) -> list[Hit]:
    """Return the faces of at least this confidence, from large to small.

    Those narrower than ``min_size`` of the photo's shorter side, or than ``share`` of
    the largest face, may be left out.
    """
    image, span = photo.view(side=_FIRST_VIEW)
    size = complex(*image.size) * span
    faces = _Faces(find, photo, least, share)
    for number, unit in enumerate(_units(min(size.real, size.imag), min_size)):
        level = _Level(find, photo, max(size.real, size.imag) / unit)
        hits = level.hits(turn=0)
        faces.examine(hits)
        if number == 0 and not (share and faces.has_sure):
            faces.examine(level.hits(turn=1))  # Sideways faces respond most faintly.
        if number == 0 and not faces.has_sure:
            faces.examine(list(_framed(find, photo, size)))
        for turn in {face.turn for face in faces.found} - {0, int(number == 0)}:
            faces.examine(level.hits(turn))
        if faces.least_width > level.unit * _SMALL_WIDTH or level.unit == 1:
            break
    return sorted(faces.found, key=lambda face: -face.width)


def _units(shorter_side: float, min_size: float) -> np.ndarray:
    """Return how many of the photo's pixels one of each search's spans."""
    first = max(shorter_side / _FIRST_SIDE, 1)
    last = min(max(shorter_side * min_size / _LEAST_WIDTH, 1), first)
    return np.geomspace(first, last, 1 + math.ceil(math.log(first / last, _MOST_STEP)))


class _Level:
    """A photo at one size. Hits are in the photo's own pixels."""

    def __init__(self, find: Finder, photo: Photo, longer_side: float) -> None:
        image, span = photo.view(side=max(longer_side, _FIRST_VIEW))
        self.find, self.unit = find, float(span)
        if (shrink := max(image.size) / longer_side) > _LEAST_SHRINK:
            size = np.maximum(np.divide(image.size, shrink).astype(int), 1)
            right, bottom = np.minimum(size * shrink, image.size)
            box = 0, 0, right, bottom
            image = image.resize(tuple(size), Image.Resampling.BILINEAR, box, 2)
            self.unit *= shrink
        self.rgb = _brightened(np.asarray(image.convert("RGB")))

    def hits(self, turn: int) -> list[Hit]:
        """Search after this many quarter turns to the left, tile by tile."""
        rgb = np.rot90(self.rgb, turn)
        bottom, right = np.subtract(self.rgb.shape[:2], 1)
        corner = [0, right, right + 1j * bottom, 1j * bottom][turn]
        corner = self.unit * corner + (self.unit - 1) * (0.5 + 0.5j)
        unit, step = self.unit * 1j**turn, _TILE - _TILE_OVERLAP
        starts = (range(0, max(n - _TILE_OVERLAP, 1), step) for n in rgb.shape[:2])
        return [
            hit.moved(corner + unit * complex(left, top), unit)
            for top, left in product(*starts)
            for hit in self.find(rgb[top : top + _TILE, left : left + _TILE], _FAINT)
            if hit.confidence >= _FAINT_IF_SMALL or hit.width >= _SMALL_WIDTH
        ]


class _Faces:
    """The faces that have been found in a photo so far."""

    def __init__(self, find: Finder, photo: Photo, least: float, share: float) -> None:
        self.find, self.photo, self.least, self.share = find, photo, least, share
        self.found: list[Hit] = []

    @property
    def has_sure(self) -> bool:
        return any(face.confidence >= self.least + _TURN_DOUBT for face in self.found)

    @property
    def least_width(self) -> float:
        """The width below which no more faces are wanted."""
        return self.share * max((face.width for face in self.found), default=0)

    def examine(self, hits: list[Hit]) -> None:
        """Add the hits that prove to be faces, and are new."""
        for hit in sorted(hits, key=_confidence, reverse=True):
            if hit.width < self.least_width or any(map(hit.overlaps, self.found)):
                continue
            face = self._at_its_best(hit)
            least = self.least + (_TURN_DOUBT if face.turn else 0)
            if face.confidence >= least and not any(map(face.overlaps, self.found)):
                self.found.append(face)

    def _at_its_best(self, hit: Hit) -> Hit:
        """Settle a face; unless it is then sure and upright, try other angles too."""
        best = self._settled(hit)
        if (
            _SMALL_WIDTH <= hit.seen_width < _GOOD_WIDTHS[0]
            or hit.width < 2 * _SMALL_WIDTH
        ):
            # A small face may be clearer as it is, or enlarged. The best counts twice.
            both = hit.confidence, best.confidence
            best = best._replace(confidence=(sum(both) + max(both)) / 3)
        if best.confidence >= _SURE and not best.turn:
            return best
        best = self._surest(best, hit, _ANGLES)
        # An upside-down face can pass for an upright one, so try the other way up.
        return self._surest(best, best, [180]) if best.turn else best

    def _surest(self, best: Hit, start: Hit, angles: Iterable[int]) -> Hit:
        """Return the best face so far, or a surer one at an angle to ``start``."""
        margin = 0 if best.turn else _TURN_MARGIN
        needed = max(best.confidence + margin, self.least + _TURN_DOUBT)
        looks = filter(None, (self._look(start, np.radians(angle)) for angle in angles))
        others = (self._settled(look) for look in looks if look.confidence > self.least)
        surer = [other for other in others if other.confidence > needed]
        return max(surer, key=_confidence, default=best)

    def _settled(self, hit: Hit) -> Hit:
        """Look closer at a face until it has been seen upright, and at a good size."""
        for _ in range(_MOST_LOOKS):
            is_well_sized = _GOOD_WIDTHS[0] <= hit.seen_width <= _GOOD_WIDTHS[1]
            if is_well_sized and abs(hit.tilt) < np.radians(_GOOD_TILT):
                break
            if (again := self._look(hit, hit.tilt)) is None:
                break
            hit = again
        return hit

    def _look(self, hit: Hit, angle: float) -> Hit | None:
        unit = hit.across * np.exp(1j * angle) / _CLOSE_WIDTH
        hits = _around(self.find, self.photo, hit.centre, unit)
        return next(filter(hit.overlaps, hits), None)


def _framed(find: Finder, photo: Photo, size: complex) -> Iterator[Hit]:
    """Look for a face that fills the photo, in each orientation."""
    unit = _FRAME * max(size.real, size.imag) / _CLOSE_SIDE
    for turn in range(4):
        hits = _around(find, photo, size / 2, 1j**turn * unit)
        yield from (hit for hit in hits if hit.seen_width > _GOOD_WIDTHS[0])


def _around(find: Finder, photo: Photo, centre: complex, unit: complex) -> list[Hit]:
    corner = centre - unit * _CLOSE_SIDE * (0.5 + 0.5j)
    square = _brightened(cut_colour(photo, corner, unit, _CLOSE_SIDE))
    return [hit.moved(corner, unit) for hit in find(square, 0.5)]


def _confidence(hit: Hit) -> float:
    return hit.confidence


def _brightened(rgb: np.ndarray) -> np.ndarray:
    """Lift the shadows of a dark image by a gamma curve."""
    mean = max(rgb[::4, ::4].mean(), 1) / 255
    if mean >= _DARK:
        return rgb
    curve = np.linspace(0, 1, 256) ** (np.log(_DARK) / np.log(mean))
    return np.rint(255 * curve).astype(np.uint8).take(rgb)
