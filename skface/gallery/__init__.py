"""A file of enrolled people, with a threshold that sets itself."""

from ._gallery import Decision, Gallery, Summary

__all__ = ["Decision", "Gallery", "Summary"]
