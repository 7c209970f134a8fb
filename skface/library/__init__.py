"""Keep a photo library named: an index of its faces, tags, tables and copies."""

from ._exports import write_blurred, write_table, write_tags
from ._index import IndexUpdate, PhotoIndex, is_index

__all__ = [
    "IndexUpdate",
    "PhotoIndex",
    "is_index",
    "write_blurred",
    "write_table",
    "write_tags",
]
