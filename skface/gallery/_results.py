"""What a gallery answers."""

from dataclasses import dataclass, field

from ..metrics import Interval


@dataclass(frozen=True)
class Decision:
    """The answer for one face, or for a photo in which none could be judged.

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
    >>> Decision("wall.jpg", None, False, None, 0.4, "no face").n_faces
    0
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


@dataclass(frozen=True)
class Summary:
    """Who is in a gallery, and the errors to expect of it as it is now.

    A rate that nothing has measured is None.

    Parameters
    ----------
    people : dict
        Each person's number of photos.
    recipe : str
        The recipe's name, or "custom".
    eyes : {"auto", "given", "cropped"}
        Where eyes come from.
    threshold : float
        The lowest score that ``verify`` accepts, for people not in ``stricter``.
    target_far : float
        The FAR asked for.
    far : float
        The share of impostors that ``verify`` should accept.
    far_interval : (float, float)
        Its 95% interval; from 0 to 1 if it is not measured.
    far_measured : bool
        Whether trials like every enrolled person's photos bear it out.
    frr : float or None
        The share of genuine claims that ``verify`` should reject.
    frr_interval : (float, float) or None
        Its 95% interval.
    identification_threshold : float
        The lowest score that ``identify`` accepts.
    stranger_rate : float
        The estimated share of strangers that ``identify`` names.
    miss_rate : float or None
        The estimated share of clients that it calls unknown.
    sources : dict
        Where "far", "frr" and "stranger_rate" each come from, in words.
    stricter : dict
        With a trained recipe, how much higher both thresholds are for people whose
        photos came after the first enrolment.
    created : bool
        Whether this ``enroll`` made the gallery.
    added : dict
        After ``enroll``, the number of new photos of each person enrolled.
    resembles : dict
        People whose new photos are mostly identified as another, with that other.
    skipped : dict
        Each photo that was not enrolled, with the reason.
    no_face, not_enrolled : tuple of str
        Those of them that have no face, and the people who had no other photos.

    See Also
    --------
    Gallery.summary : Returns it.

    Examples
    --------
    >>> Gallery("people.gallery").summary().sources["far"]  # doctest: +SKIP
    "the recipe's curve"
    """

    people: dict[str, int]
    recipe: str
    eyes: str
    threshold: float
    target_far: float
    far: float
    far_interval: Interval
    far_measured: bool
    frr: float | None
    frr_interval: Interval | None
    identification_threshold: float
    stranger_rate: float
    miss_rate: float | None
    sources: dict[str, str]
    stricter: dict[str, float]
    created: bool = False
    added: dict[str, int] = field(default_factory=dict)
    resembles: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    no_face: tuple[str, ...] = ()
    not_enrolled: tuple[str, ...] = ()
