"""Say what is known of a gallery's errors, and how it is known."""

import math

import numpy as np

from ._rates import has_curve
from ._results import Summary
from ._roster import Roster


def summarize(roster: Roster) -> Summary:
    """Describe the gallery as it is now."""
    point, for_identify = roster.verify_point, roster.identify_point
    n_people, standings = len(roster.ids), list(roster.standings.values())
    n_cautious = standings.count("cautious")
    far, interval = point.far, point.far_interval
    measured = point.far_measured and not (n_cautious or roster.is_thinned)
    # Genuine trials say nothing of people with a higher threshold, or a new cohort.
    has_frr = point.n_genuine and not (roster.is_thinned or n_cautious)

    if has_curve(roster.model.operating_point_):
        sources = _curve_sources(roster)
        far = max(far, point.target_far)
        interval = interval[0], max(interval[1], far)
    else:
        sources = _trained_sources(roster, n_cautious, len(standings) - n_cautious)
        if standings or not measured:
            far = point.target_far
    if not has_frr:
        sources["frr"] = "not measured"
    miss_rate = for_identify.miss_rate(n_people) if has_frr else math.nan
    stricter = np.flatnonzero(roster.margins)
    return Summary(
        people=roster.counts.copy(),
        recipe=roster.recipe,
        eyes=roster.eyes,
        threshold=point.threshold,
        target_far=point.target_far,
        far=far,
        far_interval=interval if measured else (0.0, 1.0),
        far_measured=measured,
        frr=point.frr if has_frr else None,
        frr_interval=point.frr_interval if has_frr else None,
        identification_threshold=roster.identification_threshold,
        stranger_rate=for_identify.stranger_rate(n_people),
        miss_rate=None if math.isnan(miss_rate) else miss_rate,
        sources=sources,
        stricter={roster.names[i]: float(roster.margins[i]) for i in stricter},
    )


def _curve_sources(roster: Roster) -> dict[str, str]:
    point = roster.verify_point
    curve = "the recipe's curve, for the hardest of five public sets"
    far = strangers = curve
    own = f"{point.n_impostor:,} trials among the stored faces"
    if point.threshold > roster.model.operating_point_.threshold:
        far, strangers = own, "the recipe's curve, raised as verify's threshold is"
    elif point.n_impostor:
        far = f"{curve}; {own} give {point.far:.2%}"
    if not np.array_equal(point.tail_scores, roster.identify_point.tail_scores):
        strangers = "the enrolled people's scores against each other"
    frr = f"{point.n_genuine:,} enrolled photos, each against the person's others"
    return {"far": far, "stranger_rate": strangers, "frr": frr}


def _trained_sources(
    roster: Roster, n_cautious: int, n_measured: int
) -> dict[str, str]:
    point = roster.verify_point
    first = "held-out trials of the first enrolment"
    far = f"{point.n_impostor:,} {first}"
    if not point.far_measured:
        far = "not measured: it began with too few people, so the threshold is cautious"
    elif roster.is_thinned:
        far = "not measured since removals shrank the background"
    if n_measured:
        far += f"; {n_measured:,} later people were measured on their own trials"
    if n_cautious:
        far += (
            f"; not measured for {n_cautious:,} later people, whose "
            "threshold is cautious"
        )
    frr = f"{point.n_genuine:,} {first}"
    return {
        "far": far,
        "frr": frr,
        "stranger_rate": "extrapolated from the FAR's trials",
    }
