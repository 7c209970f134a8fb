"""Recognise people in photos: a gallery of them, a comparison, and clustering."""

from ..verification import Candidate, Decision
from ._clustering import FaceClusterer
from ._compare import compare
from ._gallery import Gallery
from ._pictures import draw_decisions
from ._sorting import SortedFaces, load_clusters, sort_faces
from ._summary import Summary

__all__ = [
    "Candidate",
    "Decision",
    "FaceClusterer",
    "Gallery",
    "SortedFaces",
    "Summary",
    "compare",
    "draw_decisions",
    "load_clusters",
    "sort_faces",
]
