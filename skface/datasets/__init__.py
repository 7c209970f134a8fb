"""Protocols, loaders and synthetic faces."""

from ._folder import load_face, load_folder, load_images, load_people
from ._orl import fetch_orl
from ._protocol import Protocol, make_protocol
from ._protocol_file import load_protocol
from ._synthetic import make_faces
from ._xm2vts import is_xm2vts, load_xm2vts

__all__ = [
    "Protocol",
    "fetch_orl",
    "is_xm2vts",
    "load_face",
    "load_folder",
    "load_images",
    "load_people",
    "load_protocol",
    "load_xm2vts",
    "make_faces",
    "make_protocol",
]
