"""Turn scores into decisions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._parallel import slices
from ..verification import OperatingPoint, TooFewPeopleError
from ._reading import NO_FACE, Reading, Sighting, samples_of, sightings_of
from ._results import Decision
from ._roster import Roster

# Scores worked on at a time.
_MOST_SCORES = 2**23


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
        image=reading.name,
        name=name,
        accepted=accepted,
        score=float(score),
        threshold=float(threshold + margin),
        status="accepted" if accepted else "rejected",
        far=point.far_at(score - margin),
        box=getattr(face.face, "box", None),
        n_faces=reading.n_faces,
        remarks=tuple(remarks(reading, face)),
    )


def verify(roster: Roster, row: int, reading: Reading) -> Decision:
    """Judge the claim that a photo shows the person in this row."""
    face, point = reading.require_face(), roster.verify_point
    name, margin = roster.names[row], roster.margins[row]
    score = roster.scores(face.sample[None], [row]).item()
    return decide(reading, face, name, score, point.threshold, point, margin)


def identify(roster: Roster, readings: list[Reading]) -> list[Decision]:
    """Return a decision for each face read, or for its photo if it has none."""
    point, threshold = roster.identify_point, roster.identification_threshold
    matches = best_matches(roster, sightings_of(readings))
    decisions = []
    for reading in readings:
        if reading.fault:
            decisions.append(_undecided(reading, threshold))
        for face in reading.sightings:
            row, score = next(matches)
            name, margin = roster.names[row], roster.margins[row]
            decision = decide(reading, face, name, score, threshold, point, margin)
            if not decision.accepted:
                decision = replace(decision, name=None, status="unknown")
            decisions.append(decision)
    return decisions


def best_matches(roster: Roster, faces: list[Sighting]) -> Iterator[tuple[int, float]]:
    """Yield the row and score of each face's best person, allowing for margins."""
    if not len(roster.ids):
        raise TooFewPeopleError("Nobody is enrolled; call enroll first.")
    for part in slices(len(faces), _MOST_SCORES // len(roster.ids)):
        scores = roster.scores(samples_of(faces[part]))
        adjusted = scores - roster.margins if roster.standings else scores
        rows = adjusted.argmax(axis=1)
        best = scores[np.arange(len(rows)), rows]
        yield from zip(rows.tolist(), best.tolist(), strict=True)


def _undecided(reading: Reading, threshold: float) -> Decision:
    decision = Decision(reading.name, None, False, None, threshold, "no face")
    if reading.fault == NO_FACE:
        return decision
    remark = f"{reading.name}: {reading.fault}"
    return replace(decision, status="unreadable", remarks=(remark,))
