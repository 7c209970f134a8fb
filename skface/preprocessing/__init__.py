"""From photos to aligned windows: faces, eyes, the warp and lighting."""

from ._extension import WindowExtension
from ._eyes import EyeLocator
from ._face import Face, as_faces
from ._lighting import TanTriggs
from ._normalizer import FaceNormalizer
from ._refiner import EyeRefiner

__all__ = [
    "EyeLocator",
    "EyeRefiner",
    "Face",
    "FaceNormalizer",
    "TanTriggs",
    "WindowExtension",
    "as_faces",
]
