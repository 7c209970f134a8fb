"""Enrol, remove, verify and identify people in a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from .._files import remove_partial_writes
from .._names import clean_name
from .._validation import check_labels
from ..detection import choose_eyes, no_face_message
from ..persistence import load, save
from ..verification import FaceVerifier
from ._identities import check_names, clean_names, lookalikes
from ._photos import read_photos
from ._training import train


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

    Attributes
    ----------
    far, frr, far_interval, frr_interval, far_measured
        ``verify``'s errors; see :class:`OperatingPoint`.
    stranger_rate, miss_rate : float
        Estimated shares of strangers that ``identify`` names, and of clients that it
        calls unknown.
    added : dict
        After ``enroll``, the number of new images of each person given.
    resembles : dict
        People whose new photos are mostly identified as another, with that other.
    no_face, not_enrolled : tuple of str
        Images that were skipped, and the people who had no others.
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
    miss_rate: float
    created: bool = False
    added: dict[str, int] = field(default_factory=dict)
    resembles: dict[str, str] = field(default_factory=dict)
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
            Other people's photos, to train a new gallery and set its threshold. An
            existing gallery has no use for them.
        """
        if background is not None and (
            isinstance(background, str) or len(background) != 2
        ):
            raise TypeError(
                "background must be (X, y), as from load_folder or fetch_orl."
            )
        with self._lock():
            created = not self.path.exists()
            model = None if created else self.model
            if model is not None and far not in (
                None,
                model.operating_point_.target_far,
            ):
                raise ValueError(
                    f"{self.path} was made for "
                    f"far={model.operating_point_.target_far:g}; "
                    "another FAR needs a new gallery."
                )
            faces, eyes = _faces(X, eyes, model)
            rows, labels = check_labels(y, len(faces))
            faces, names = faces[rows], clean_names(labels)
            faces, found = read_photos(faces, eyes == "cropped")
            no_face = tuple(face.name for face in faces[~found])
            if not found.any():
                raise ValueError(no_face_message(no_face))
            faces, usable = faces[found], names[found]
            before = {} if model is None else _summary(model).people
            check_names(faces, usable, model)
            resembles = {} if model is None else lookalikes(faces, usable, model)
            if model is None:
                far = 0.01 if far is None else far
                model = train(faces, usable, eyes, far, background)
            save(model.enroll(faces, usable), self.path)
        summary = _summary(model)
        return replace(
            summary,
            created=created,
            added={
                name: summary.people[name] - before.get(name, 0)
                for name in np.unique(usable).tolist()
            },
            resembles=resembles,
            no_face=no_face,
            not_enrolled=tuple(np.setdiff1d(names, model.classes_).tolist()),
        )

    def remove(self, name: str) -> Summary:
        """Delete everything that is stored of one person."""
        with self._lock():
            model = self.model.remove(clean_name(str(name)))
            save(model, self.path)
        return _summary(model)

    def summary(self) -> Summary:
        """Return who is enrolled, and the errors to expect."""
        return _summary(self.model)

    def verify(self, name: str, image: Any) -> Decision:
        """Say whether an image is of this person. One with no face is an error."""
        model, name = self.model, clean_name(str(name))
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
        names: Any = np.where(
            scores.max(axis=1) >= threshold, model.classes_[scores.argmax(axis=1)], None
        )
        return [
            Decision(
                face.name,
                name,
                name is not None,
                best if best > -np.inf else None,
                threshold,
            )
            for face, name, best in zip(
                faces, names.tolist(), scores.max(axis=1).tolist(), strict=True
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


def _eyes_of(model: FaceVerifier) -> str:
    if model.detector is not None:
        return "auto"
    keys = next(iter(model.background_images_.values()), [""])
    return "given" if "@" in keys[0] else "cropped"


def _faces(
    X: Any, eyes: str | None, model: FaceVerifier | None
) -> tuple[np.ndarray, str]:
    """Prepare faces for the gallery's source of eyes. By default given ones stay."""
    source = (eyes or "auto") if model is None else _eyes_of(model)
    if eyes not in (None, source):
        raise ValueError(
            f"This gallery was made with --eyes {source}, so it cannot take {eyes}."
        )
    keep_given = source == "auto" and eyes is None
    faces, _ = choose_eyes(X, None if keep_given else source, source)
    return faces, source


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
        miss_rate=point.miss_rate(n_clients),
    )
