"""Turn scores into decisions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._parallel import slices
from ..detection import NoFaceError, no_face_message
from ..verification import OperatingPoint, TooFewPeopleError
from ._reading import NO_FACE, Reading, Sighting, samples_of
from ._results import Decision
from ._roster import Roster

_MOST_SCORES = 2**23


def require_face(reading: Reading) -> Sighting:
    """Return the first face of a photo that must have one."""
    if reading.fault == NO_FACE:
        raise NoFaceError(no_face_message([reading.name]))
    if reading.fault:
        raise ValueError(f"{reading.name}: {reading.fault}")
    return reading.sightings[0]


def remarks(reading: Reading, face: Sighting) -> list[str]:
    """Say why to doubt a decision about this face."""
    said = [f"{reading.name}: {face.flaw}."] if face.flaw else []
    if reading.n_faces > len(reading.sightings):
        said.append(f"{reading.name} has {reading.n_faces} faces; only one was judged.")
    return said


def decide(
    reading: Reading,
    face: Sighting,
    name: str | None,
    score: float,
    threshold: float,
    point: OperatingPoint,
    margin: float = 0.0,
) -> Decision:
    """Judge a claim, at a threshold that ``margin`` raises."""
    accepted = bool(score >= threshold + margin)
    return Decision(
        reading.name,
        name,
        accepted,
        float(score),
        float(threshold + margin),
        "accepted" if accepted else "rejected",
        point.far_at(score - margin),
        getattr(face.face, "box", None),
        reading.n_faces,
        tuple(remarks(reading, face)),
    )


def identify(roster: Roster, readings: list[Reading]) -> Iterator[Decision]:
    """Yield a decision for each face read, or for its photo if it has none."""
    point, threshold = roster.identify_point, roster.identification_threshold
    best = best_matches(
        roster, [face for reading in readings for face in reading.sightings]
    )
    for reading in readings:
        if reading.fault == NO_FACE:
            yield Decision(reading.name, None, False, None, threshold, "no face")
        elif reading.fault:
            said = (f"{reading.name}: {reading.fault}",)
            yield Decision(
                reading.name, None, False, None, threshold, "unreadable", remarks=said
            )
        for face in reading.sightings:
            row, score = next(best)
            name, margin = roster.names[row], roster.margins[row]
            decision = decide(reading, face, name, score, threshold, point, margin)
            yield (
                decision
                if decision.accepted
                else replace(decision, name=None, status="unknown")
            )


def best_matches(roster: Roster, faces: list[Sighting]) -> Iterator[tuple[int, float]]:
    """Yield each face's best person, allowing for their margins, and the score."""
    if not len(roster.ids):
        raise TooFewPeopleError("Nobody is enrolled; call enroll first.")
    for part in slices(len(faces), _MOST_SCORES // len(roster.ids)):
        scores = roster.scores(samples_of(faces[part]))
        rows = (scores - roster.margins if roster.standings else scores).argmax(axis=1)
        yield from zip(
            rows.tolist(), scores[np.arange(len(rows)), rows].tolist(), strict=True
        )
