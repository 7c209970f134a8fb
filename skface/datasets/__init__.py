"""Protocols, loaders and synthetic faces."""

from ._attributes import find_attribute_table, load_attributes
from ._bob import is_bob
from ._eye_files import load_face
from ._folder import load_folder, load_images, load_people, report_passed_over
from ._orl import fetch_orl
from ._pair_files import PAIR_FORMS, fetch_lfw, is_pairs_file, load_pairs
from ._pairs import PairProtocol
from ._protocol import Protocol
from ._protocol_file import load_protocol
from ._random_split import make_protocol
from ._synthetic import make_faces
from ._tags import load_tags, save_tags
from ._walk import find_photos
from ._xm2vts import is_xm2vts, load_xm2vts

__all__ = [
    "PAIR_FORMS",
    "PairProtocol",
    "Protocol",
    "fetch_lfw",
    "fetch_orl",
    "find_attribute_table",
    "find_photos",
    "is_bob",
    "is_pairs_file",
    "is_xm2vts",
    "load_attributes",
    "load_face",
    "load_folder",
    "load_images",
    "load_pairs",
    "load_people",
    "load_protocol",
    "load_tags",
    "load_xm2vts",
    "make_faces",
    "make_protocol",
    "report_passed_over",
    "save_tags",
]
