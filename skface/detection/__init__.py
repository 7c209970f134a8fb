"""Find faces and their eyes."""

from ._base import BaseDetector
from ._detector import FaceDetector
from ._locator import EyeLocator
from ._policy import (
    Detector,
    NoFaceError,
    candidates,
    choose_eyes,
    find_face,
    find_faces,
    no_face_message,
)
from ._refiner import EyeRefiner, RefinerLayout
from ._search import FIRST_VIEW

__all__ = [
    "FIRST_VIEW",
    "BaseDetector",
    "Detector",
    "EyeLocator",
    "EyeRefiner",
    "FaceDetector",
    "NoFaceError",
    "RefinerLayout",
    "candidates",
    "choose_eyes",
    "find_face",
    "find_faces",
    "no_face_message",
]
