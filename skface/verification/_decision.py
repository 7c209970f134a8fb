"""The answer for one face."""

from dataclasses import dataclass
from typing import Self

from ..detection import FaceRow


@dataclass(frozen=True)
class Decision:
    """The answer for one face, or for a photo in which none could be judged.

    It is true only if it is ``accepted``, so ``if gallery.verify(name, photo):`` does
    what it says.

    Parameters
    ----------
    image : str
        The photo's name.
    name : str or None
        In ``verify`` the person claimed, and in ``identify`` the person found.
    accepted : bool
        Whether the score reaches the threshold.
    score : float or None
        None if there is no face to score.
    threshold : float
        The lowest score that is accepted for this person.
    status : {"accepted", "rejected", "unknown", "no face", "unreadable"}
        ``identify`` calls a stranger "unknown".
    far : float or None
        The share of strangers who would score as high against one person.
    box : (left, top, right, bottom) or None
        Where the face is, if a detector found it.
    n_faces : int
        The number of faces in the photo.
    remarks : tuple of str
        Why to doubt the answer: several faces, a poor photo, or a file's fault.

    See Also
    --------
    Gallery, compare : Give decisions.

    Examples
    --------
    >>> bool(Decision("wall.jpg", None, False, None, 0.4, "no face"))
    False
    """

    image: str
    name: str | None
    accepted: bool
    score: float | None
    threshold: float
    status: str
    far: float | None = None
    box: tuple[float, float, float, float] | None = None
    n_faces: int = 0
    remarks: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.accepted

    @classmethod
    def unscored(cls, row: FaceRow, threshold: float, n_judged: int) -> Self:
        """Say all that is known of a face before it is scored.

        Parameters
        ----------
        row : skface.detection.FaceRow
            The face, or a photo that gave none.
        threshold : float
            The lowest score that would be accepted.
        n_judged : int
            How many of the photo's faces get a decision.

        Returns
        -------
        Decision
            A refusal, with the row's status and remarks.
        """
        remarks = []
        if row.fault and row.status != "no face":
            remarks.append(f"{row.name}: {row.fault.rstrip('.')}.")
        if row.n_faces > n_judged:
            remarks.append(f"{row.name} has {row.n_faces} faces; only one was judged.")
        return cls(
            image=row.name,
            name=None,
            accepted=False,
            score=None,
            threshold=threshold,
            status=row.status,
            box=row.box,
            n_faces=row.n_faces,
            remarks=tuple(remarks),
        )
