"""The refusals of a gallery that a program would branch on."""


class DuplicateError(ValueError):
    """A face is enrolled under another name, or a new name is somebody else's.

    See Also
    --------
    Gallery.merge : Joins two names that are one person.

    Examples
    --------
    >>> issubclass(DuplicateError, ValueError)
    True
    """


class UnlikePhotoError(ValueError):
    """Nothing was enrolled, as the photos are unlike the person's others.

    See Also
    --------
    Gallery.enroll : Takes them with ``force=True``.

    Examples
    --------
    >>> issubclass(UnlikePhotoError, ValueError)
    True
    """
