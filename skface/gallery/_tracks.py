"""Follow faces through a video, and decide once for each appearance."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from .._validation import group_rows
from ..detection import FaceRow, FaceTable
from ..photos import Face, Frame, as_faces, read_frames
from ..verification import Decision, FaceVerifier

# In seconds: between the frames that are looked at, the longest that a face may be
# hidden, and the shortest appearance. benchmarks/library.py checks them.
_STEP, _LONGEST_GAP, _SHORTEST = 0.25, 0.8, 0.45
_N_BEST, _BATCH = 5, 8
# A face continues a track if it would be named as that person among so many.
_MANY_PEOPLE = 100


@dataclass(frozen=True)
class Track:
    """One appearance of one face in a video.

    Parameters
    ----------
    name : str or None
        The enrolled person, or None for a stranger.
    start, end : float
        In seconds.
    decision : Decision
        The one for the whole appearance. Its ``box`` is in the frame that decided.

    See Also
    --------
    Gallery.identify_video : Gives them.

    Examples
    --------
    >>> gallery.identify_video("party.mp4")[0].name  # doctest: +SKIP
    'Ada'
    """

    name: str | None
    start: float
    end: float
    decision: Decision


@dataclass
class _Open:
    """A track that may go on, with its best faces so far."""

    start: float
    end: float
    best: FaceTable = field(default_factory=FaceTable)

    def add(self, face: FaceRow, frame: Frame) -> None:
        self.end = frame.end
        face.face = face.face.replace(photo=None)  # Or the frame would stay in memory.
        self.best = FaceTable(sorted([*self.best, face], key=_merit)[-_N_BEST:])


def _merit(face: FaceRow) -> tuple[float, float]:
    return face.quality, face.face.width


def identify_tracks(
    model: FaceVerifier,
    decide: Callable[[FaceTable], list[Decision]],
    path: str | os.PathLike[str],
) -> list[Track]:
    """Return a video's appearances, in the order of their starts."""
    tracks: list[Track] = []
    latest: dict[str | None, int] = {}
    found = [_decided(track, decide) for track in _follow(model, path)]
    length = max((track.end for track in found), default=0)
    for track in sorted(found, key=lambda track: track.start):
        # A turn of the head can break a track, and the name joins its parts again.
        i = latest.get(track.name) if track.name else None
        if i is not None and track.start - tracks[i].end <= _LONGEST_GAP:
            best = max(tracks[i], track, key=lambda t: t.decision.score or 0)
            end = max(tracks[i].end, track.end)
            tracks[i] = replace(best, start=tracks[i].start, end=end)
        else:
            latest[track.name] = len(tracks)
            tracks.append(track)
    return [t for t in tracks if t.end - t.start >= min(_SHORTEST, length)]


def _decided(track: _Open, decide: Callable[[FaceTable], list[Decision]]) -> Track:
    """Take the median of the best faces, so that more frames are no more chances."""
    decisions = decide(track.best)
    nearest = [d.candidates[0].name if d.candidates else None for d in decisions]
    ((favourite, _),) = Counter(nearest).most_common(1)
    ranked = sorted(
        zip(nearest, decisions, strict=True),
        key=lambda pair: (
            pair[0] == favourite,
            (pair[1].score or 0) - pair[1].threshold,
        ),
    )
    name, decision = ranked[(len(ranked) - 1) // 2]
    if name != favourite:  # Its faces disagree, so it is nobody.
        decision = replace(decision, name=None, accepted=False, status="unknown")
    return Track(decision.name, track.start, track.end, decision)


def _follow(model: FaceVerifier, path: str | os.PathLike[str]) -> Iterator[_Open]:
    """Yield tracks as they end.

    Faces are linked by how they look, and not by where they are, so neither a cut nor a
    crossing can hand one person's track to another.
    """
    from scipy.optimize import linear_sum_assignment

    least = model.operating_point_.identification_threshold(_MANY_PEOPLE)
    verifier, tracks = model.verifier_, list[_Open]()
    for frame, faces in _faces(model, path):
        yield from (t for t in tracks if frame.start - t.end > _LONGEST_GAP)
        tracks = [t for t in tracks if frame.start - t.end <= _LONGEST_GAP]
        owners = {}
        if tracks and faces:
            templates = np.array(
                [verifier.make_template(t.best.samples) for t in tracks]
            )
            gains = np.maximum(verifier.compare(faces.samples, templates) - least, 0)
            links = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
            owners = {i: tracks[j] for i, j in links if gains[i, j] > 0}
        for i, face in enumerate(faces):
            if i not in owners:
                tracks.append(owners.setdefault(i, _Open(frame.start, frame.end)))
            owners[i].add(face, frame)
    yield from tracks


def _faces(
    model: FaceVerifier, path: str | os.PathLike[str]
) -> Iterator[tuple[Frame, FaceTable]]:
    """Yield each frame with its faces, reading a few frames at a time on all cores."""
    frames = read_frames(path, _STEP)
    while batch := list(islice(frames, _BATCH)):
        photos = as_faces([Face(frame.pixels, name=str(path)) for frame in batch])
        table = model.read(photos, every_face=True)
        for frame, rows in zip(
            batch, group_rows(table.column("photo"))[1], strict=True
        ):
            yield frame, table.take(rows).found
