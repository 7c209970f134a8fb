"""From aligned windows to vectors."""

from ._dct import DCTMod2, DenseDCT
from ._displays import EigenfacesDisplay, ReconstructionDisplay
from ._eigenfaces import Eigenfaces
from ._embedder import ARCFACE_POINTS, FaceEmbedder
from ._gradients import GradientHistograms
from ._partwise import PartwiseLDA
from ._streams import StreamUnion
from ._supervectors import GMMSupervectors

__all__ = [
    "ARCFACE_POINTS",
    "DCTMod2",
    "DenseDCT",
    "Eigenfaces",
    "EigenfacesDisplay",
    "FaceEmbedder",
    "GMMSupervectors",
    "GradientHistograms",
    "PartwiseLDA",
    "ReconstructionDisplay",
    "StreamUnion",
]
