"""Say who is in a gallery, what is known of its errors, and how it is known."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from ..metrics import Interval
from ._snapshot import Snapshot


@dataclass(frozen=True)
class Summary:
    """Who is in a gallery, and the errors to expect of it as it is now.

    A rate that nothing has measured is None. It is false if a photo was skipped, so
    ``if gallery.enroll(...):`` does not take a partial enrolment for a whole one.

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
        The lowest score that ``identify`` accepts, likewise.
    stranger_rate : float
        The estimated share of strangers that ``identify`` names.
    miss_rate : float or None
        The estimated share of clients that it calls unknown.
    sources : dict
        Where "far", "frr" and "stranger_rate" each come from, in words.
    stricter : dict
        With a trained recipe, how much higher ``threshold`` is for each person whom it
        was not measured on, such as those who came after the first enrolment.
    thresholds : dict
        For each of those people, the thresholds of ``verify`` and of ``identify``.
    created : bool
        Whether this ``enroll`` made the gallery.
    added : dict
        After ``enroll``, the number of new photos of each person enrolled.
    resembles : dict
        People whose new photos are mostly identified as another, with that other.
    skipped : dict
        Each photo that was not enrolled, with the reason. One that was given more than
        once has an entry for each time, with the face's box or the person's name.
    no_face, not_enrolled : tuple of str
        Those of them that have no face, and the people who had no other photos.

    See Also
    --------
    Gallery.summary : Returns it.

    Examples
    --------
    >>> Gallery("people.gallery").summary().sources["far"]  # doctest: +SKIP
    'estimated from photos of other people'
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
    thresholds: dict[str, tuple[float, float]]
    created: bool = False
    added: dict[str, int] = field(default_factory=dict)
    resembles: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    no_face: tuple[str, ...] = ()
    not_enrolled: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return not self.skipped


def summarize(snapshot: Snapshot) -> Summary:
    """Describe the gallery as it is now."""
    model, n_people = snapshot.model, len(snapshot.names)
    point = model.operating_point_
    trials = "held-out trials of the first enrolment"
    if not point.n_impostor:
        far = strangers = "estimated from photos of other people"
    else:
        far = f"{point.n_impostor:,} {trials}" if point.far_measured else "an estimate"
        strangers = "extrapolated from the FAR's trials"
    if model.margins_:
        point = point.unmeasured()
        far += f"; not measured for {len(model.margins_):,} later people"
    frr = f"{point.n_genuine:,} {trials}" if point.n_genuine else "not measured"
    columns = np.searchsorted(model.classes_, list(model.margins_))
    stricter = [snapshot.names[column] for column in columns]
    thresholds = (
        model.thresholds(to_identify=b)[columns].tolist() for b in (False, True)
    )
    miss_rate = point.miss_rate(n_people)
    return Summary(
        people=snapshot.counts.copy(),
        recipe=snapshot.recipe,
        eyes=snapshot.eyes,
        threshold=point.threshold,
        target_far=point.target_far,
        far=point.far,
        far_interval=point.far_interval,
        far_measured=point.far_measured,
        frr=point.frr if point.n_genuine else None,
        frr_interval=point.frr_interval if point.n_genuine else None,
        identification_threshold=point.identification_threshold(n_people),
        stranger_rate=point.stranger_rate(n_people),
        miss_rate=None if math.isnan(miss_rate) else miss_rate,
        sources={"far": far, "frr": frr, "stranger_rate": strangers},
        stricter=dict(zip(stricter, model.margins_.values(), strict=True)),
        thresholds=dict(zip(stricter, zip(*thresholds, strict=True), strict=True)),
    )
