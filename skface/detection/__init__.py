"""Find faces and their eyes."""

from ._base import BaseDetector
from ._choice import Detector, choose_eyes
from ._detector import FaceDetector
from ._locator import EyeLocator
from ._refiner import EyeRefiner, RefinerLayout
from ._table import (
    FaceRow,
    FaceTable,
    NoFaceError,
    find_faces,
    no_face_message,
    read_faces,
)

__all__ = [
    "BaseDetector",
    "Detector",
    "EyeLocator",
    "EyeRefiner",
    "FaceDetector",
    "FaceRow",
    "FaceTable",
    "NoFaceError",
    "RefinerLayout",
    "choose_eyes",
    "find_faces",
    "no_face_message",
    "read_faces",
]
