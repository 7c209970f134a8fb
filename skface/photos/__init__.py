"""Photos, the faces in them, and how to tell that two are the same."""

from ._colour import cut_colour
from ._decoding import is_photo, to_grey, white_level
from ._face import Face, Samples, as_faces, plausible, sample_names
from ._fingerprint import FingerprintIndex, fingerprint, fingerprints
from ._photo import Photo, PhotoLike
from ._resampling import Grid, cut, warp

__all__ = [
    "Face",
    "FingerprintIndex",
    "Grid",
    "Photo",
    "PhotoLike",
    "Samples",
    "as_faces",
    "cut",
    "cut_colour",
    "fingerprint",
    "fingerprints",
    "is_photo",
    "plausible",
    "sample_names",
    "to_grey",
    "warp",
    "white_level",
]
