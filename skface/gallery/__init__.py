"""Recognise people in photos: a gallery of them, a comparison, and clustering."""

from ..verification import Candidate, Decision
from ._clustering import FaceClusterer
from ._compare import compare
from ._errors import DuplicateError, UnlikePhotoError
from ._gallery import Gallery
from ._pictures import draw_decisions, write_copies
from ._sorting import SortedFaces, load_clusters, sort_faces
from ._summary import Summary
from ._tracks import Track
from ._training import ready_model

__all__ = [
    "Candidate",
    "Decision",
    "DuplicateError",
    "FaceClusterer",
    "Gallery",
    "SortedFaces",
    "Summary",
    "Track",
    "UnlikePhotoError",
    "compare",
    "draw_decisions",
    "load_clusters",
    "ready_model",
    "sort_faces",
    "write_copies",
]
