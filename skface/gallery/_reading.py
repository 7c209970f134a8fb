"""Find and describe the faces in photos, decoding each once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, compress
from typing import Any, Literal

import numpy as np

from .._parallel import parallel_map, slices
from .._validation import object_array
from ..detection import FIRST_VIEW, NoFaceError, candidates, no_face_message
from ..photos import Face, fingerprint
from ..verification import FaceVerifier, regular
from ._faces import box_width, cut_out, eye_distance, is_blurred, nose

#: "largest", "main" and "all" describe those of a photo's faces. "enroll" adds all
#: fingerprints and templates. "train" only finds the faces, and keeps their pixels.
Purpose = Literal["largest", "main", "all", "enroll", "train"]

NO_FACE = "no face was found"

# Alone, a photo means a face that is this many times as central, or as wide, as all
# the others; the central one must have at least this share of the largest's width.
_CLEARLY, _LARGE_ENOUGH = 2, 0.7

_MOST_TASKS = 256


@dataclass(eq=False)
class Sighting:
    """One face, and what has been worked out from it."""

    #: A Face, or the user's own features.
    face: Any
    #: Its fingerprint.
    key: str = ""
    #: How far it is from the photo's centre, and how wide it is.
    offset: float = 0.0
    size: float = 0.0
    #: What the verifier's ``compare`` takes.
    sample: Any = None
    #: Its share of its person's template, if the verifier is additive.
    template: Any = None
    #: Why it is too poor to enrol.
    flaw: str | None = None


@dataclass(eq=False)
class Reading:
    """One photo: its faces, largest first, or why it has none."""

    name: str
    sightings: list[Sighting] = field(default_factory=list)
    fault: str | None = None
    #: How many were found, of which the purpose may have kept only one.
    n_faces: int = 0

    def require_face(self) -> Sighting:
        """Return the first face of a photo that must have one."""
        if self.fault == NO_FACE:
            raise NoFaceError(no_face_message([self.name]))
        if self.fault:
            raise ValueError(f"{self.name}: {self.fault}")
        return self.sightings[0]


def read_photos(
    model: FaceVerifier, samples: np.ndarray, purpose: Purpose
) -> list[Reading]:
    """Read samples as far as the purpose needs, on all cores."""
    parts = slices(len(samples), 1 + len(samples) // _MOST_TASKS)
    jobs = [(part.start, samples[part]) for part in parts]
    task = partial(_read_some, model, purpose)
    return list(chain(*parallel_map(task, jobs, model.n_jobs, "Reading photos")))


def describe(model: FaceVerifier, sightings: list[Sighting], enrols: bool) -> None:
    """Fill in the faces' samples and flaws, and for an enrolment their templates."""
    faces, verifier = object_array(s.face for s in sightings), model.verifier_
    samples = model.prepare(faces)
    if hasattr(verifier, "too_poor"):
        for sighting in compress(sightings, verifier.too_poor(samples)):
            sighting.flaw = "the face is too blurred, small or dark to judge"
    for i, sighting in enumerate(sightings):
        sighting.sample = samples[i]
        if not (enrols and verifier.additive):
            continue
        if model.extension:
            sighting.template = model.make_template(faces[i : i + 1])
        else:
            sighting.template = verifier.make_template(samples[i : i + 1])


def sightings_of(readings: Iterable[Reading]) -> list[Sighting]:
    """Return all the faces of some photos."""
    return [face for reading in readings for face in reading.sightings]


def samples_of(faces: Iterable[Sighting]) -> np.ndarray:
    """Join described faces' samples, as a verifier's ``compare`` takes them."""
    return regular(object_array(face.sample for face in faces))


def faults_of(readings: Iterable[Reading]) -> dict[str, str]:
    """Return each photo that gave no face, with the reason."""
    return {reading.name: reading.fault for reading in readings if reading.fault}


def evident(faces: list[Sighting]) -> Sighting | None:
    """Return the face that a photo plainly shows, of those in it by falling size."""
    if len(faces) < 2:
        return faces[0] if faces else None
    central, second = sorted(faces, key=lambda face: face.offset)[:2]
    is_central = _CLEARLY * central.offset < second.offset
    if is_central and central.size >= _LARGE_ENOUGH * faces[0].size:
        return central
    return faces[0] if faces[0].size >= _CLEARLY * faces[1].size else None


def wanted(faces: list[Sighting], purpose: Purpose) -> list[Sighting]:
    """Return those of a photo's faces, by falling size, that a purpose is about."""
    if purpose == "main" and (face := evident(faces)):
        return [face]
    return faces[:1] if purpose in ("largest", "main") else faces


def _read_some(
    model: FaceVerifier, purpose: Purpose, job: tuple[int, np.ndarray]
) -> list[Reading]:
    start, samples = job
    if model.features is not None:
        return [_read_photo(model, purpose, face) for face in samples]
    sightings = [Sighting(sample, fingerprint(sample)) for sample in samples]
    if purpose != "train":
        describe(model, sightings, purpose == "enroll")
    return [
        Reading(f"sample {i}", [sighting], n_faces=1)
        for i, sighting in enumerate(sightings, start)
    ]


def _read_photo(model: FaceVerifier, purpose: Purpose, given: Face) -> Reading:
    photo, enrols = given.photo.kept(), purpose in ("enroll", "train")
    is_trained = not model.pretrained
    try:
        # Asking first for all that is needed lets later steps share one decoding.
        is_whole = enrols or is_trained
        image, span = photo.view(step=1) if is_whole else photo.view(FIRST_VIEW)
    except (ValueError, OSError) as error:
        return Reading(given.name, fault=str(error).removeprefix(f"{photo.name}: "))
    faces = candidates(model.detector, given.replace(photo=photo))
    if not faces:
        return Reading(given.name, fault=NO_FACE)

    centre = complex(*image.size) * span / 2
    faces = sorted(faces, key=box_width, reverse=True)
    sightings = wanted([_sighting(face, centre, enrols) for face in faces], purpose)
    if purpose != "train":
        describe(model, sightings, enrols)
    for sighting in sightings:
        if enrols and is_trained and is_blurred(sighting.face):
            sighting.flaw = "the face is too blurred or small for a trained recipe"
        # Let go of the decoded photo.
        if purpose == "train":
            sighting.face = cut_out(sighting.face)
        else:
            sighting.face = sighting.face.replace(photo=given.photo)
    return Reading(given.name, sightings, n_faces=len(faces))


def _sighting(face: Face, centre: complex, enrols: bool) -> Sighting:
    sighting = Sighting(face, fingerprint(face) if enrols else "")
    if face.has_eyes:
        sighting.offset = abs(nose(face) - centre)
        sighting.size = box_width(face) or eye_distance(face)
    return sighting
