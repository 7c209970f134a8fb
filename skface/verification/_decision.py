"""The answer for one face."""

from dataclasses import dataclass, replace
from typing import Self

from ..detection import FaceRow


@dataclass(frozen=True)
class Candidate:
    """An enrolled person whom a face may be.

    Parameters
    ----------
    name : str
        The person.
    score : float
        The face's score against them.
    far : float
        The share of strangers who would score as high.

    See Also
    --------
    Decision : Lists the nearest.

    Examples
    --------
    >>> gallery.identify(["baby.jpg"])[0].candidates[0].name  # doctest: +SKIP
    'Ada'
    """

    name: str
    score: float
    far: float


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
        None if there is no face to score, or nobody is enrolled.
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
        Why to doubt the answer: several faces, a poor photo, a near miss, or a file's
        fault.
    candidates : tuple of Candidate
        In ``identify`` the three nearest people, the nearest first, also for a face
        that is unknown. In ``verify``, only the person claimed.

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
    candidates: tuple[Candidate, ...] = ()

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
            remarks.append(f"{row.label}: {row.fault.rstrip('.')}.")
        if row.n_faces > n_judged:
            remarks.append(f"{row.name} has {row.n_faces} faces; only one was judged.")
        return cls(
            image=row.name,
            name=None,
            accepted=False,
            score=None,
            threshold=threshold,
            status="unknown" if row.status == "found" else row.status,
            box=row.box,
            n_faces=row.n_faces,
            remarks=tuple(remarks),
        )

    def scored(
        self,
        row: FaceRow,
        candidates: list[Candidate],
        threshold: float,
        near: float,
        is_claim: bool,
    ) -> Self:
        """Decide on the first of a face's candidates.

        Parameters
        ----------
        row : skface.detection.FaceRow
            The face.
        candidates : list of Candidate
            The nearest first.
        threshold : float
            The first one's.
        near : float
            A refusal with at least this score gets a remark.
        is_claim : bool
            Whether that person was claimed, and not searched for.

        Returns
        -------
        Decision
            A copy with the answer.
        """
        best, remarks = candidates[0], self.remarks
        is_accepted = best.score >= threshold
        if near <= best.score < threshold:
            remarks += (
                f"{row.label}: close to {best.name}, but not close enough to be sure.",
            )
        refusal = "rejected" if is_claim else "unknown"
        return replace(
            self,
            name=best.name if is_accepted or is_claim else None,
            accepted=is_accepted,
            score=best.score,
            threshold=threshold,
            status="accepted" if is_accepted else refusal,
            far=best.far,
            remarks=remarks,
            candidates=tuple(candidates),
        )
