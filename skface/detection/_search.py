"""Search a photo at every size and in every orientation, but no more than needed.

YuNet sees roughly upright faces from 10 to 300 pixels wide. So a photo is searched
from coarse to fine, turned if no face in it is sure, and each face that was not seen
at its best is looked at again, upright and at a good size.
"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from PIL import Image

from ..photos import Photo, cut_colour
from ._yunet import Hit

Finder = Callable[[np.ndarray, float], list[Hit]]

# A face's confidence: enough to look closer, to count for an orientation, and to look
# no further. Faces that are upside down reach 0.9.
_FAINT, _LIKELY, _SURE = 0.5, 0.7, 0.91
# Upright is likelier, so a turned view must be this much surer, and at least so sure.
_TURN_MARGIN, _TURNED = 0.02, 0.85
# Between the quarter turns lie tilts that a face does not reveal, in degrees.
_STEEP_TILTS = -45, 45

# Longer sides of the searches, in pixels. The last is for tiny faces alone.
_SIDES = 320, 1000, 4200
_TILE, _TILE_OVERLAP = 1056, 96

# A search first asks a photo for a view with this side, which has enough detail for
#: the faces that it finds there.
_FIRST_VIEW = 2 * _SIDES[0]

# Widths at which a face's points are placed well, and the most tilt, in degrees.
_GOOD_WIDTHS, _GOOD_TILT = (48, 200), 10
# A closer look has this side, and a face of this width.
_CLOSE_SIDE, _CLOSE_WIDTH, _MOST_LOOKS = 128, 76, 4
# A photo that is all face is looked at in a frame this many times its size.
_FRAME = 1.4
# Images are brightened up to this mean, as a share of white.
_DARK = 0.4


def search(find: Finder, photo: Photo, least: float, share: float) -> Iterator[Hit]:
    """Yield the faces of at least this confidence, from large to small.

    The search ends at those that have this share of the first one's width.
    """
    known: list[Hit] = []
    turn: int | None = None
    for side in _SIDES:
        level = _Level(find, photo, side)
        if turn is None and side != _SIDES[-1]:
            turn, hits = level.best_turn()
        else:
            hits = level.hits(turn or 0)
        for hit in sorted(hits, key=lambda hit: -hit.width):
            if known and hit.width < share * known[0].width:
                return
            if not any(map(hit.overlaps, known)):
                hit = level.settled(hit)
                if hit.confidence >= least and not any(map(hit.overlaps, known)):
                    known.append(hit)
                    yield hit
        if known and share * known[0].width > level.unit * _GOOD_WIDTHS[0] / 2:
            return
        smallest = min((hit.width / level.unit for hit in known), default=0)
        if level.unit == 1 or (side == _SIDES[-2] and smallest > _GOOD_WIDTHS[0]):
            return


class _Level:
    """A photo at one size. Hits are in the photo's own pixels."""

    def __init__(self, find: Finder, photo: Photo, side: int) -> None:
        self.find, self.photo, self.is_first = find, photo, side == _SIDES[0]
        image, span = photo.view(side=max(side, _FIRST_VIEW))
        self.size, self.unit = complex(*image.size) * span, float(span)
        if (shrink := max(image.size) / side) > 1.3:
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
        ]

    def best_turn(self) -> tuple[int | None, list[Hit]]:
        """Return the turn that shows the surest face, if one does, and its hits."""
        best_turn, best_hits = 0, self._judged(0)
        needed = max(_confidence(best_hits) + _TURN_MARGIN, _TURNED)
        for turn in 1, 3, 2:
            if _confidence(best_hits) >= _SURE:
                break
            hits = self._judged(turn)
            if _confidence(hits) > needed and _evidence(hits) >= _evidence(best_hits):
                best_turn, best_hits, needed = turn, hits, _confidence(hits)
        return best_turn if _confidence(best_hits) >= _TURNED else None, best_hits

    def settled(self, hit: Hit) -> Hit:
        """Look closer at a face that is tilted, too small or too large."""
        if hit.is_settled:
            return hit
        first, width = hit, hit.width / self.unit
        well_sized = _GOOD_WIDTHS[0] <= width <= _GOOD_WIDTHS[1]
        for _ in range(_MOST_LOOKS):
            if well_sized and abs(hit.tilt) < np.radians(_GOOD_TILT):
                break
            unit = hit.across * np.exp(1j * hit.tilt) / _CLOSE_WIDTH
            again = next(filter(hit.overlaps, self._around(hit.centre, unit)), None)
            if again is None:
                break
            hit, well_sized = again, True
        if width < _GOOD_WIDTHS[0]:
            # Enlarged, a small face is no clearer, so both looks count the same.
            hit = hit._replace(confidence=(first.confidence + hit.confidence) / 2)
        return hit._replace(is_settled=True)

    def _judged(self, turn: int) -> list[Hit]:
        """Search at one turn, with the surest face seen at its best."""
        hits = self.hits(turn)
        if self.is_first and _confidence(hits) < _TURNED:
            unit = _FRAME * max(self.size.real, self.size.imag) / _CLOSE_SIDE
            framed = self._around(self.size / 2, 1j**turn * unit)
            hits += [hit for hit in framed if hit.width > unit * _GOOD_WIDTHS[0]]
        hits.sort(key=lambda hit: -hit.confidence)
        others = [hit for hit in hits[1:] if not hit.overlaps(hits[0])]
        return [self._straightened(hits[0]), *others] if hits else []

    def _straightened(self, hit: Hit) -> Hit:
        """Settle a face; if it stays doubtful, start again from either side."""
        options = [self.settled(hit)]
        for tilt in _STEEP_TILTS if options[0].confidence < _SURE else ():
            unit = hit.across * np.exp(1j * np.radians(tilt)) / _CLOSE_WIDTH
            for other in filter(hit.overlaps, self._around(hit.centre, unit)):
                if other.confidence > options[0].confidence + _TURN_MARGIN:
                    options.append(self.settled(other))
        return max(options, key=lambda hit: hit.confidence)

    def _around(self, centre: complex, unit: complex) -> list[Hit]:
        corner = centre - unit * _CLOSE_SIDE * (0.5 + 0.5j)
        square = cut_colour(self.photo, corner, unit, _CLOSE_SIDE)
        return [
            hit.moved(corner, unit) for hit in self.find(_brightened(square), _FAINT)
        ]


def _brightened(rgb: np.ndarray) -> np.ndarray:
    """Lift the shadows of a dark image by a gamma curve."""
    mean = max(rgb[::4, ::4].mean(), 1) / 255
    if mean >= _DARK:
        return rgb
    curve = np.linspace(0, 1, 256) ** (np.log(_DARK) / np.log(mean))
    return np.rint(255 * curve).astype(np.uint8)[rgb]


def _evidence(hits: list[Hit]) -> float:
    """Weigh all the faces, so that one odd face does not turn a whole group."""
    return sum(max(hit.confidence - _LIKELY, 0) for hit in hits)


def _confidence(hits: list[Hit]) -> float:
    return max((hit.confidence for hit in hits), default=0.0)
