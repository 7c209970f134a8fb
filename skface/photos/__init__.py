"""Photos, the faces in them, and how to tell that two are the same."""

from ._colour import cut_colour, cut_out
from ._decoding import (
    TOO_LARGE,
    UnreadablePhotoError,
    is_photo,
    to_grey,
    unreadable,
    white_level,
)
from ._face import Face, Samples, as_faces, as_samples, plausible, sample_names
from ._fingerprint import (
    FingerprintIndex,
    distinct,
    exact_key,
    fingerprint,
    is_same_place,
)
from ._photo import Photo, PhotoLike
from ._resampling import Grid, cut, warp

__all__ = [
    "TOO_LARGE",
    "Face",
    "FingerprintIndex",
    "Grid",
    "Photo",
    "PhotoLike",
    "Samples",
    "UnreadablePhotoError",
    "as_faces",
    "as_samples",
    "cut",
    "cut_colour",
    "cut_out",
    "distinct",
    "exact_key",
    "fingerprint",
    "is_photo",
    "is_same_place",
    "plausible",
    "sample_names",
    "to_grey",
    "unreadable",
    "warp",
    "white_level",
]
