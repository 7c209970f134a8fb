"""Photos, the faces in them, and how to tell that two are the same."""

from ._colour import close_up, cut_colour, cut_out
from ._decoding import (
    TOO_LARGE,
    Header,
    UnreadablePhotoError,
    is_photo,
    read_header,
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
from ._video import Frame, is_video, read_frames

__all__ = [
    "TOO_LARGE",
    "Face",
    "FingerprintIndex",
    "Frame",
    "Grid",
    "Header",
    "Photo",
    "PhotoLike",
    "Samples",
    "UnreadablePhotoError",
    "as_faces",
    "as_samples",
    "close_up",
    "cut",
    "cut_colour",
    "cut_out",
    "distinct",
    "exact_key",
    "fingerprint",
    "is_photo",
    "is_same_place",
    "is_video",
    "plausible",
    "read_frames",
    "read_header",
    "sample_names",
    "to_grey",
    "unreadable",
    "warp",
    "white_level",
]
