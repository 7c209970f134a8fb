"""Enrol, remove, verify and identify people in a file."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from .._files import remove_partial_writes
from .._parallel import parallel_map
from .._validation import check_labels
from ..persistence import load, save
from ..preprocessing import EyeLocator, FaceNormalizer
from ..preprocessing._eyes import choose_eyes, no_face_message
from ..recipes import make_recipe
from ..verification import FaceVerifier
from ..verification._operating_point import trials_needed
from ..verification._samples import fingerprint
from ._calibration import cross_calibrate


@dataclass(frozen=True)
class Decision:
    """The answer for one image.

    ``name`` is the person claimed in ``verify``; in ``identify`` it is the person
    found, or None. ``score`` is None if no face was found.
    """

    image: str
    name: str | None
    accepted: bool
    score: float | None
    threshold: float


@dataclass(frozen=True)
class Summary:
    """Who is in a gallery, with how many images, and the errors to expect.

    ``far`` and ``frr``, with their 95% intervals, are ``verify``'s; see
    :class:`OperatingPoint` for ``far_measured``.
    ``stranger_rate`` is the estimated share of strangers that ``identify`` names.
    After ``enroll``, ``no_face`` names the images that were skipped, and
    ``not_enrolled`` the people who had no others.
    """

    people: dict[str, int]
    eyes: str
    threshold: float
    target_far: float
    far: float
    far_interval: tuple[float, float]
    far_measured: bool
    frr: float
    frr_interval: tuple[float, float]
    identification_threshold: float
    stranger_rate: float
    created: bool = False
    no_face: tuple[str, ...] = ()
    not_enrolled: tuple[str, ...] = ()


class Gallery:
    """A file of enrolled people, for the default recipe.

    The file is a saved :class:`FaceVerifier`. Each change takes a lock and replaces
    the file whole, so a failed one changes nothing and simultaneous ones take turns.
    Each call reads the file; for many queries, use :attr:`model` once.

    Parameters
    ----------
    path : path
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    @property
    def model(self) -> FaceVerifier:
        """The verifier in the file, as it is now."""
        if not self.path.is_file():
            raise FileNotFoundError(
                f"{self.path}: no such gallery file; enroll makes one."
            )
        model = load(self.path)
        if not hasattr(model, "operating_point_") or model.features is None:
            raise ValueError(
                f"{self.path} is no gallery: it holds no calibrated verifier of faces."
            )
        return model

    def enroll(
        self,
        X: Any,
        y: Any,
        *,
        eyes: str | None = None,
        far: float | None = None,
        background: tuple[Any, Any] | None = None,
    ) -> Summary:
        """Create the gallery, or add people or images to it without retraining.

        Parameters
        ----------
        X, y : faces, paths or arrays, and their names
        eyes : {"auto", "given", "cropped"}, optional
            A new gallery locates eyes by default, and remembers the choice.
        far : float, optional
            The FAR that a new gallery's threshold is set for; 0.01 by default.
        background : (X, y), optional
            Other people's photos, to train a new gallery and set its threshold.
        """
        with self._lock():
            created = not self.path.exists()
            model = None if created else self.model
            faces, eyes = _faces(X, eyes, model)
            rows, labels = check_labels(y, len(faces))
            faces, names = faces[rows], np.array([_name(label) for label in labels])
            found = np.ones(len(faces), bool)
            if eyes == "auto":
                faces, found = EyeLocator().locate(faces)
            no_face = tuple(face.name for face in faces[~found])
            if not found.any():
                raise ValueError(no_face_message(no_face))
            if model is None:
                far = 0.01 if far is None else far
                model = _create(faces[found], names[found], eyes, far, background)
            elif far not in (None, model.operating_point_.target_far):
                raise ValueError(
                    f"{self.path} was made for "
                    f"far={model.operating_point_.target_far:g}; "
                    "another FAR needs a new gallery."
                )
            save(model.enroll(faces[found], names[found]), self.path)
        not_enrolled = tuple(np.setdiff1d(names, model.classes_).tolist())
        return replace(
            _summary(model), created=created, no_face=no_face, not_enrolled=not_enrolled
        )

    def remove(self, name: str) -> Summary:
        """Delete everything that is stored of one person."""
        with self._lock():
            model = self.model.remove(_name(name))
            save(model, self.path)
        return _summary(model)

    def summary(self) -> Summary:
        """Return who is enrolled, and the errors to expect."""
        return _summary(self.model)

    def verify(self, name: str, image: Any) -> Decision:
        """Say whether an image is of this person. One with no face is an error."""
        model, name = self.model, _name(name)
        (face,), _ = _faces([image], None, model)
        score = float(model.score_claims([face], name)[0])
        if score == -np.inf:
            raise ValueError(no_face_message([face.name]))
        return Decision(
            face.name, name, score >= model.threshold_, score, model.threshold_
        )

    def identify(self, images: Any) -> list[Decision]:
        """Name the person in each image, or nobody."""
        model = self.model
        faces, _ = _faces(images, None, model)
        scores = model.score_samples(faces)
        threshold = model.operating_point_.identification_threshold(len(model.classes_))
        return [
            Decision(
                face.name,
                name,
                name is not None,
                best if best > -np.inf else None,
                threshold,
            )
            for face, name, best in zip(
                faces, model._names(scores), scores.max(axis=1).tolist(), strict=True
            )
        ]

    @contextmanager
    def _lock(self) -> Iterator[None]:
        from filelock import FileLock  # Slow to import, and verify takes no lock.

        path = self.path.resolve()
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(
                f"{self.path}: a gallery is one file, in a folder that exists."
            )
        with FileLock(path.with_name(f".{path.name}.lock")):
            remove_partial_writes(path)
            yield


def _name(label: Any) -> str:
    if not (name := unicodedata.normalize("NFC", str(label)).strip()):
        raise ValueError("A person's name must not be empty.")
    return name


def _eyes_of(model: FaceVerifier) -> str:
    first = model.features_
    while isinstance(first, Pipeline):
        first = first[0]
    if isinstance(first, EyeLocator):
        return "auto"
    return (
        "given" if isinstance(first, FaceNormalizer) and first.has_eyes_ else "cropped"
    )


def _faces(
    X: Any, eyes: str | None, model: FaceVerifier | None
) -> tuple[np.ndarray, str]:
    """Prepare faces for the gallery's source of eyes. By default given ones stay."""
    source = (eyes or "auto") if model is None else _eyes_of(model)
    if eyes not in (None, source):
        raise ValueError(
            f"This gallery was made with --eyes {source}, so it cannot take {eyes}."
        )
    return choose_eyes(X, None if (source, eyes) == ("auto", None) else source, source)[
        0
    ], source


def _create(
    faces: np.ndarray,
    names: np.ndarray,
    eyes: str,
    far: float,
    background: tuple[Any, Any] | None,
) -> FaceVerifier:
    """Return a calibrated model with nobody enrolled."""
    trials_needed(far)
    n_own = len(faces)
    if background is not None:
        others, labels = _background(*background, eyes)
        faces, names = np.append(faces, others), np.append(names, labels)
    is_gallery = np.arange(len(faces)) < n_own
    # Copies, and one person under two names, would be tested against themselves.
    digests = np.array(list(parallel_map(fingerprint, list(faces))))
    doubles = [*names[is_gallery], *names[np.isin(digests, digests[is_gallery])]]
    keep = np.flatnonzero(is_gallery | ~np.isin(names, doubles))
    keep = np.sort(keep[np.unique(digests[keep], return_index=True)[1]])

    model = make_recipe(locate_eyes=eyes == "auto")
    operating_point = cross_calibrate(
        model, faces[keep], names[keep], is_gallery[keep], far
    )
    model.fit_background(faces[keep], names[keep])
    model.operating_point_ = operating_point
    return model


def _background(X: Any, y: Any, eyes: str) -> tuple[np.ndarray, np.ndarray]:
    """Align background faces as the gallery's are, leaving out any with no face."""
    faces, _ = choose_eyes(X, "cropped" if eyes == "cropped" else None, "auto")
    rows, labels = check_labels(y, len(faces))
    faces, names = faces[rows], np.array([_name(label) for label in labels])
    if eyes == "cropped":
        return faces, names
    faces, found = EyeLocator().locate(faces)
    return faces[found], names[found]


def _summary(model: FaceVerifier) -> Summary:
    point, n_clients = model.operating_point_, len(model.classes_)
    return Summary(
        people={
            name: len(model.client_images_[name]) for name in model.classes_.tolist()
        },
        eyes=_eyes_of(model),
        threshold=point.threshold,
        target_far=point.target_far,
        far=point.far,
        far_interval=point.far_interval,
        far_measured=point.far_measured,
        frr=point.frr,
        frr_interval=point.frr_interval,
        identification_threshold=point.identification_threshold(n_clients),
        stranger_rate=point.stranger_rate(n_clients),
    )
