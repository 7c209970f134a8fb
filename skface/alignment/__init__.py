"""From faces to aligned windows: the warp, lighting, and more windows from few."""

from ._base import WindowTransformer
from ._copies import cropped_copies, degraded_copies, turned_copies
from ._degradations import degraded_photo
from ._extension import FaceVariant, WindowExtension
from ._landmarks import LandmarkAligner
from ._lighting import TanTriggs
from ._normalizer import FaceNormalizer
from ._sharpness import sharpness

__all__ = [
    "FaceNormalizer",
    "FaceVariant",
    "LandmarkAligner",
    "TanTriggs",
    "WindowExtension",
    "WindowTransformer",
    "cropped_copies",
    "degraded_copies",
    "degraded_photo",
    "sharpness",
    "turned_copies",
]
