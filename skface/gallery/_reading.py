"""Find and describe the faces in photos, decoding each once."""

from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter

from .._parallel import parallel_map, slices
from .._validation import object_array
from ..alignment import FaceNormalizer
from ..detection import candidates
from ..photos import Face, Photo, as_faces, cut_colour, fingerprint
from ..verification import FaceVerifier, regular

NO_FACE = "no face was found"

# Fine detail over coarse: above 0.47 in real photos, and 0.4 after a blur of 3 pixels.
_LEAST_SHARPNESS = 0.44

# Alone, a photo means a face that is this many times as central, or as wide, as all
# the others; the central one must have at least this share of the largest's width.
_CLEARLY, _LARGE_ENOUGH = 2, 0.7

# A face that a recipe is trained on stays in memory at about this size, in pixels.
_SIDE, _EYE_DISTANCE = 320, 80


@dataclass(eq=False)
class Sighting:
    """One face, and what has been worked out from it."""

    face: Any
    key: str = ""
    #: How far it is from the photo's centre, and how far apart its eyes are.
    offset: float = 0.0
    size: float = 0.0
    sample: Any = None
    template: Any = None
    flaw: str | None = None


@dataclass(eq=False)
class Reading:
    """One photo: its faces, largest first, or why it has none."""

    name: str
    sightings: list[Sighting] = field(default_factory=list)
    fault: str | None = None
    n_faces: int = 0


def as_samples(model: FaceVerifier, X: Any) -> np.ndarray:
    """Return faces, or the user's own features if the model has none."""
    if model.features is not None:
        return as_faces(X)
    return object_array(map(np.asarray, X if isinstance(X, list) else np.asarray(X)))


def read_photos(
    model: FaceVerifier, samples: np.ndarray, purpose: str
) -> list[Reading]:
    """Read samples as far as the purpose needs.

    "largest", "main" and "all" describe those of a photo's faces. "enroll" adds all
    fingerprints and templates. "train" only finds them, and keeps their pixels.
    """
    named = [(s, getattr(s, "name", f"sample {i}")) for i, s in enumerate(samples)]
    parts = [named[part] for part in slices(len(named), 1 + len(named) // 256)]
    task = partial(_read_some, model, purpose)
    results = parallel_map(task, parts, model.n_jobs, "Reading photos")
    return [reading for part in results for reading in part]


def describe(model: FaceVerifier, sightings: list[Sighting], templates: bool) -> None:
    """Fill in the faces' samples, and their templates if they are wanted."""
    faces, verifier = object_array(s.face for s in sightings), model.verifier_
    samples = model.prepare(faces)
    if hasattr(verifier, "too_poor"):
        for sighting in compress(sightings, verifier.too_poor(samples)):
            sighting.flaw = "the face is too blurred, small or dark to judge"
    for i, sighting in enumerate(sightings):
        sighting.sample = samples[i]
        if templates and model.extension and verifier.additive:
            sighting.template = model.make_template(faces[i : i + 1])
        elif templates:
            sighting.template = verifier.make_template(samples[i : i + 1])


def samples_of(faces: list[Sighting]) -> np.ndarray:
    """Join described faces' samples, as a verifier's ``compare`` takes them."""
    return regular(object_array(face.sample for face in faces))


def evident(faces: list[Sighting]) -> Sighting | None:
    """Return the face that a photo plainly shows, of those in it by falling size."""
    if len(faces) == 1:
        return faces[0]
    central, second = sorted(faces, key=lambda face: face.offset)[:2]
    is_central = _CLEARLY * central.offset < second.offset
    if is_central and central.size >= _LARGE_ENOUGH * faces[0].size:
        return central
    return faces[0] if faces[0].size >= _CLEARLY * faces[1].size else None


def _read_some(
    model: FaceVerifier, purpose: str, named: list[tuple[Any, str]]
) -> list[Reading]:
    if model.features is not None:
        return [_read_photo(model, purpose, face) for face, _ in named]
    sightings = [Sighting(sample, fingerprint(sample)) for sample, _ in named]
    if purpose != "train":
        describe(model, sightings, purpose == "enroll")
    pairs = zip(named, sightings, strict=True)
    return [Reading(name, [sighting], None, 1) for (_, name), sighting in pairs]


def _read_photo(model: FaceVerifier, purpose: str, given: Face) -> Reading:
    photo, enrols = given.photo.kept(), purpose in ("enroll", "train")
    try:
        # Asking first for all that is needed lets later steps share one decoding.
        is_whole = enrols or not model.pretrained
        image, span = photo.view(step=1) if is_whole else photo.view(side=640)
    except (ValueError, OSError) as error:
        return Reading(given.name, fault=str(error).removeprefix(f"{photo.name}: "))
    faces = candidates(model.detector, given.replace(photo=photo))
    if not faces:
        return Reading(given.name, fault=NO_FACE)
    centre = complex(*image.size) * span / 2
    sightings = [_sighting(face, centre, enrols) for face in faces]
    sightings.sort(key=lambda sighting: -_width(sighting.face))
    if purpose in ("largest", "main"):
        sightings = [(purpose == "main" and evident(sightings)) or sightings[0]]
    if purpose != "train":
        describe(model, sightings, enrols)
    if enrols and not model.pretrained:
        for sighting in filter(_is_blurred, sightings):
            sighting.flaw = "the face is too blurred or small for a trained recipe"
    for sighting in sightings:
        face = sighting.face
        sighting.face = (
            _small(face) if purpose == "train" else face.replace(photo=given.photo)
        )
    return Reading(given.name, sightings, None, len(faces))


def _width(face: Face) -> float:
    return face.box[2] - face.box[0] if face.box else 0.0


def _sighting(face: Face, centre: complex, enrols: bool) -> Sighting:
    key = fingerprint(face) if enrols else ""
    if not face.has_eyes:
        return Sighting(face, key)
    right, left = face.complex_eyes
    nose = (right + left) / 2 + 0.4j * (left - right)
    return Sighting(face, key, abs(nose - centre), _width(face) or abs(left - right))


def _is_blurred(sighting: Sighting) -> bool:
    """To a trained recipe, all blurred faces look alike."""
    normalizer = FaceNormalizer((64, 64), eye_distance=0.5, eye_level=0.3)
    (window,) = normalizer.fit_transform([sighting.face])
    fine, medium, coarse = (gaussian_filter(window, s) for s in (0.7, 1.4, 2.8))
    return np.std(fine - medium) < _LEAST_SHARPNESS * np.std(medium - coarse) + 1e-5


def _small(face: Face) -> Face:
    """Return the face on a photo of its own that is small enough to keep."""
    image, _ = face.photo.view(step=1)
    if image.width * image.height <= 2 * _SIDE**2:
        return face
    if not face.has_eyes:
        return Face(image.resize((_SIDE, _SIDE), reducing_gap=2), name=face.name)
    right, left = face.complex_eyes
    unit = max(1, abs(left - right) / _EYE_DISTANCE)
    nose = (right + left) / 2 + 0.4j * (left - right)
    corner = np.round(nose - unit * _SIDE * (0.5 + 0.5j))
    photo = Photo(cut_colour(face.photo, corner, unit, _SIDE))
    points = np.array(face.landmarks or (face.right_eye, face.left_eye))
    points = (points - (corner.real, corner.imag)) / unit
    if face.landmarks:
        return Face(photo, landmarks=points, name=face.name)
    return Face(photo, *points, name=face.name)
