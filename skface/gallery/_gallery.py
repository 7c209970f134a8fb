"""Enrol, verify and identify people in a file."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import joblib
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from .._forking import without_forks
from .._names import clean_names
from .._options import option
from .._parallel import parallel_map
from .._validation import object_array
from ..detection import FaceTable
from ..persistence import Trusted
from ..photos import Face, PhotoLike, Samples, fingerprint
from ..recipes import Recipe, recipe_name, resolve_recipe
from ..verification import Decision, FaceVerifier
from . import _file
from ._enrolment import Enrolment, check_samples, make_guard, read_every_face
from ._errors import DuplicateError
from ._snapshot import Snapshot
from ._sources import Source, stored_face
from ._store import Store
from ._summary import Summary, summarize
from ._tracks import Track, identify_tracks
from ._training import first_model, new_model


class Gallery:
    """A file of enrolled people, with thresholds that keep a false-accept rate.

    The file is a SQLite database that only its owner can read, with a model and one
    row per face, which has its photo's path but no pixels. A change is one transaction.
    The object keeps the model loaded, notices changes by other processes, and may be
    shared by threads. ``name in gallery`` tells whether somebody is enrolled.

    Parameters
    ----------
    path : path
        The file, which the first :meth:`enroll` makes. It may also be a calibrated
        :class:`FaceVerifier` that :func:`save` wrote.
    trusted : list of class or str, default=()
        The classes from outside skface that its model may use; see :func:`load`.

    See Also
    --------
    compare : Two photos, with no file.

    Examples
    --------
    >>> gallery = Gallery("people.gallery")
    >>> gallery.enroll(["ada.jpg", "bob.jpg"], ["Ada", "Bob"])  # doctest: +SKIP
    >>> gallery.identify(["new.jpg"])[0].name  # doctest: +SKIP
    'Ada'
    """

    def __init__(self, path: str | os.PathLike[str], trusted: Trusted = ()) -> None:
        self.path = Path(path)
        self.trusted = [trusted] if isinstance(trusted, str | type) else list(trusted)
        self._snapshot: Snapshot | None = None
        self._loading = Lock()

    def __reduce__(self) -> tuple[type, tuple[Path, list]]:
        return type(self), (self.path.absolute(), self.trusted)

    def __contains__(self, name: object) -> bool:
        return _file.exists(self.path) and name in self._current()

    @property
    def model(self) -> FaceVerifier:
        """A copy of the verifier, with everybody enrolled and the same thresholds."""
        snapshot = self._current()
        model = copy.deepcopy(snapshot.model)
        names = dict(zip(model.classes_.tolist(), snapshot.names, strict=True))
        verifier = model.verifier_
        verifier.relabel(names)
        if names:
            labels, columns = np.unique(snapshot.names, return_index=True)
            templates = verifier.templates_[columns]
            verifier.clear().set_templates(labels, templates)
        model.margins_ = {names[n]: margin for n, margin in model.margins_.items()}
        with _file.reading(self.path, self.trusted) as store:
            model.client_images_ = store.fingerprints()
        return model

    def enroll(
        self,
        X: Samples,
        y: ArrayLike,
        recipe: Recipe | None = None,
        force: bool = False,
        *,
        eyes: str | None = None,
        far: float | None = None,
        background: tuple[Samples, ArrayLike | None] | None = None,
        keep_faces: bool = False,
    ) -> Summary:
        """Create the gallery, or add people or photos to it.

        Of several faces in a photo, the one that matches the person's other photos is
        taken. A photo that is ambiguous, too poor, unreadable or unlike the person's
        others is skipped. If all are, that is an error.

        Parameters
        ----------
        X : list of Face or of photos
            Or vectors, for a recipe with no features.
        y : str, or array-like of shape (n_samples,)
            The name for all the photos, or for each. Rows labelled None are left out.
        recipe : str, FaceVerifier or path, optional
            A new gallery's: a name for :func:`make_recipe`, a model, a saved one, or an
            ONNX network.
            The default is "sface"; "supervector" needs no download, but a dozen people.
            A trained recipe's threshold holds only for cameras that are well
            represented in the enrolment that it was measured on.
        force : bool, default=False
            Enrol photos that are unlike the person's others too.
        eyes : {"auto", "given", "cropped"}, optional
            A new gallery finds faces by default, and remembers the choice.
        far : float, optional
            The FAR that a new gallery's threshold is set for; 0.01 by default.
        background : (X, y), optional
            Other people's photos, for a new gallery to train a recipe and to measure
            its FAR on, or to make the population model of a network of your own. With
            ``y`` None, each is a different person. A model that has a threshold
            already has no use for them.
        keep_faces : bool, default=False
            Store a small crop of each face, so that :meth:`rebuild` needs no photos.

        Returns
        -------
        Summary
            The gallery after the change, with what was ``added`` and ``skipped``. It is
            false if a photo was skipped.
        """
        source_of = partial(Source.of, keeps_face=keep_faces)
        if not _file.exists(self.path):
            given = self._recipe(recipe or "sface")
            model, source = new_model(given, eyes, far, background, X)
            first = Enrolment.read(model, X, y, source)
            model, covered = first_model(model, given, first, background, force)
            with _file.writing(self.path, self.trusted) as store:
                if store.is_new:  # Or else another writer has just made it.
                    store.create(model, recipe=recipe_name(given), eyes=source)
                    empty = Snapshot.load(store)
                    self._snapshot, summary = first.store(
                        store, empty, source_of, covered
                    )
                    return replace(summary, created=True)

        before = self._current()
        self._check_options(before, recipe, eyes, far)
        enrolment = Enrolment.read(before.model, X, y, before.eyes)
        with self._changing() as (store, snapshot):
            if snapshot.origin != before.origin:
                raise OSError(f"{self.path} was replaced while the photos were read.")
            verifier, point = snapshot.model.verifier_, snapshot.model.operating_point_
            n_people = len(snapshot.names) + len(enrolment.given)
            enrolment.choose(
                partial(make_guard, verifier, point, force, store, n_people)
            )
            # If the commit fails, the file's revision differs and it is loaded again.
            self._snapshot, summary = enrolment.store(store, snapshot, source_of)
        return summary

    def rebuild(
        self,
        recipe: Recipe | None = None,
        far: float | None = None,
        *,
        background: tuple[Samples, ArrayLike | None] | None = None,
    ) -> Summary:
        """Make the gallery again from its photos, or from the faces that it kept.

        A trained recipe then learns from everybody. Another FAR for a pretrained recipe
        needs no photos. If anybody would be lost, that is an error, and nothing
        changes.

        Parameters
        ----------
        recipe : str, FaceVerifier or path, optional
            As for :meth:`enroll`; by default the one that it has.
        far : float, optional
            The new FAR; by default the one that it has.
        background : (X, y), optional
            As for :meth:`enroll`. The gallery does not remember an earlier one.

        Returns
        -------
        Summary
            The rebuilt gallery. Its ``skipped`` has the photos that are gone, changed
            or too poor.
        """
        before = self._current()
        old = before.model
        if recipe is None and old.pretrained and far is not None:
            with self._changing() as (store, snapshot):
                store.set_model(new_model(store.get_model(), snapshot.eyes, far)[0])
                store.touch()
            return self.summary()

        with _file.reading(self.path, self.trusted) as store:
            stored = store.sources()
        if not stored:
            raise ValueError(f"{self.path} has nobody; make a new gallery.")
        if recipe is None and before.recipe == "custom":
            recipe = old.without_people() if old.pretrained else clone(old)
        given = self._recipe(recipe or before.recipe)
        far = old.operating_point_.target_far if far is None else far
        model, eyes = new_model(given, before.eyes, far, background)
        faces = list(parallel_map(stored_face, stored))
        again = Enrolment.read(model, faces, [name for name, _ in stored], eyes)
        again.require_everybody(again.given)
        model, covered = first_model(model, given, again, background, force=True)
        again.require_everybody(again.chosen)
        with self._changing(erases=True) as (store, snapshot):
            if snapshot.revision != before.revision:
                raise OSError(f"{self.path} was changed meanwhile; rebuild it again.")
            store.drop()
            store.create(model, recipe=recipe_name(given), eyes=eyes)
            self._snapshot, summary = again.store(
                store, Snapshot.load(store), lambda row: stored[row.photo][1], covered
            )
        return summary

    def model_of(self, name: str) -> FaceVerifier:
        """Return the model with one person enrolled, to search for them.

        Parameters
        ----------
        name : str
            Somebody who is enrolled.

        Returns
        -------
        FaceVerifier
            A copy, with their template and threshold.
        """
        snapshot = self._current()
        column, number = snapshot.column(name), snapshot.number(name)
        whole, name = snapshot.model, snapshot.names[column]
        model = whole.without_people({number: name})
        model.verifier_.set_templates(
            np.array([name]), whole.verifier_.templates_[[column]]
        )
        model.margins_ = {name: whole.margins_.get(number, 0.0)}
        return model

    def verify(
        self, name: str, image: Face | PhotoLike, far: float | None = None
    ) -> Decision:
        """Say whether a photo shows this person.

        Of several faces, a large one at the centre is judged, or else the largest.

        Parameters
        ----------
        name : str
            Somebody who is enrolled.
        image : Face or photo
            One with no face is an error.
        far : float, optional
            The share of strangers to accept, if not the gallery's own FAR.

        Returns
        -------
        Decision
            The decision, which is true if the photo is accepted, with its ``score`` and
            ``threshold``. Its ``remarks`` tell if there were several faces.
        """
        snapshot = self._current()
        column = snapshot.column(name)
        table = _read(snapshot, [image]).require(1)
        return snapshot.model.decide(table, column, far, names=snapshot.names)[0]

    def identify(self, images: Samples, far: float | None = None) -> list[Decision]:
        """Name the face in each photo that :meth:`verify` would judge, or nobody.

        Parameters
        ----------
        images : list of Face or of photos
            One that has no face, or cannot be read, does not stop the others.
        far : float, optional
            The share of strangers to name, if not the gallery's own FAR.

        Returns
        -------
        list of Decision
            A decision for each photo. Its ``name`` is the person or None, and its
            ``status`` tells a stranger from a photo with no face.
        """
        snapshot = self._current()
        table = _read(snapshot, images)
        return snapshot.model.decide(table, far=far, names=snapshot.names)

    def identify_all(
        self, photo: Face | PhotoLike, far: float | None = None
    ) -> list[Decision]:
        """Name every face in a photo.

        Parameters
        ----------
        photo : Face or photo
            One that cannot be read is an error.
        far : float, optional
            The share of strangers to name, if not the gallery's own FAR.

        Returns
        -------
        list of Decision
            A decision for each face, largest first, with its ``name`` and ``box``;
            empty if there is none.
        """
        snapshot = self._current()
        table = _read(snapshot, [photo], every_face=True).require().found
        return snapshot.model.decide(table, far=far, names=snapshot.names)

    def identify_many(
        self, images: Samples, far: float | None = None
    ) -> list[Decision]:
        """Name every face in each of many photos, on all cores.

        Parameters
        ----------
        images : list of Face or of photos, or PhotoIndex
            One that has no face, or cannot be read, does not stop the others.
        far : float, optional
            The share of strangers to name, if not the gallery's own FAR.

        Returns
        -------
        list of Decision
            A decision for each face, or for a photo that gave none, in the photos'
            order.
        """
        snapshot = self._current()
        table = _read(snapshot, images, every_face=True)
        return snapshot.model.decide(table, far=far, names=snapshot.names)

    def identify_video(
        self, path: str | os.PathLike[str], far: float | None = None
    ) -> list[Track]:
        """Name each appearance of a face in a video or an animated GIF.

        Four frames of each second are looked at. A face is followed through them, and
        its best frames decide once, so the FAR is for an appearance and not a frame.
        It needs the extra ``video``.

        Parameters
        ----------
        path : path
            The file, of any length.
        far : float, optional
            The share of strangers' appearances to name, if not the gallery's own FAR.

        Returns
        -------
        list of Track
            Each appearance of half a second or more, with its ``name``, ``start`` and
            ``end``, in the order of their starts.
        """
        snapshot = self._current()
        if snapshot.model.detector is None:
            raise ValueError(
                f"{self.path} finds no faces itself, so it takes no video."
            )
        decide = partial(snapshot.model.decide, far=far, names=snapshot.names)
        return identify_tracks(snapshot.model, decide, path)

    def remove(self, name: str, photo: Face | PhotoLike | None = None) -> Summary:
        """Delete everything that is stored of a person, or of one of their photos.

        Parameters
        ----------
        name : str
            Somebody who is enrolled.
        photo : Face or photo, optional
            A photo that they were enrolled from, or a copy of its pixels.

        Returns
        -------
        Summary
            The gallery after the change.
        """
        with self._erasing(name) as (store, snapshot, (person,)):
            if photo is None or not _remove_photo(store, snapshot, name, photo):
                store.remove_person(person)
            _forget(store, snapshot.model, person)
        return self.summary()

    def rename(self, old: str, new: str) -> Summary:
        """Give a person another name, and erase the old one.

        Parameters
        ----------
        old : str
            Somebody who is enrolled.
        new : str
            A name that nobody else has.

        Returns
        -------
        Summary
            The gallery after the change.
        """
        (new,) = clean_names([new]).tolist()
        with self._erasing(old) as (store, _, (person,)):
            # The old name goes first, or it would bar another spelling of itself.
            store.update_person(person, name="")
            if store.find(new):
                raise DuplicateError(
                    f"{new!r} is enrolled already; merge joins two people."
                )
            store.update_person(person, name=new)
        return self.summary()

    def merge(self, name: str, into: str) -> Summary:
        """Join two names that are one person.

        Parameters
        ----------
        name : str
            The name that goes.
        into : str
            The name that gets its photos.

        Returns
        -------
        Summary
            The gallery after the change.
        """
        with self._erasing(name, into) as (store, snapshot, (person, other)):
            model = snapshot.model
            if person == other:
                raise ValueError("A person cannot be merged into themselves.")
            if not model.verifier_.additive:
                raise ValueError(
                    f"The templates of {type(model.verifier_).__name__} cannot be "
                    "merged. Remove one name, and enrol those photos under the other."
                )
            store.merge(person, other, model.verifier_)
            store.raise_margin(other, model.margins_.get(person, 0))
            store.remove_person(person)
            _forget(store, model, person)
        return self.summary()

    def summary(self) -> Summary:
        """Say who is enrolled, and the errors to expect.

        Returns
        -------
        Summary
            The people in order of their names, the thresholds and the error rates.
        """
        summary = summarize(self._current())
        people = {name: summary.people[name] for name in sorted(summary.people)}
        return replace(summary, people=people)

    def _recipe(self, recipe: Recipe) -> Any:
        """Return a recipe's name as it is, and otherwise its model."""
        is_named = recipe_name(recipe) != "custom"
        return recipe if is_named else resolve_recipe(recipe, trusted=self.trusted)

    def _current(self) -> Snapshot:
        """Return the snapshot, loading it again if the file has changed."""
        with without_forks(), self._loading:
            snapshot = self._snapshot
            if snapshot is None or snapshot.revision != _file.revision(self.path):
                with _file.reading(self.path, self.trusted) as store:
                    snapshot = self._snapshot = Snapshot.load(store, snapshot)
        return snapshot

    @contextmanager
    def _changing(self, erases: bool = False) -> Iterator[tuple[Store, Snapshot]]:
        """Yield a gallery that exists for one transaction, with its snapshot."""
        with _file.writing(self.path, self.trusted, erases) as store:
            _file.require(self.path)
            yield store, Snapshot.load(store, self._snapshot)

    @contextmanager
    def _erasing(self, *names: str) -> Iterator[tuple[Store, Snapshot, list[int]]]:
        """Change some people and leave no trace; their numbers are yielded too."""
        self._current()  # Load it before other writers are kept waiting.
        with self._changing(erases=True) as (store, snapshot):
            people = [snapshot.number(name) for name in names]
            yield store, snapshot, people
            store.touch()
            self._snapshot = snapshot.updated(store, people)

    def _check_options(
        self,
        snapshot: Snapshot,
        recipe: Recipe | None,
        eyes: str | None,
        far: float | None,
    ) -> None:
        """Refuse settings other than those that the gallery was made with."""
        model, name = snapshot.model, recipe and recipe_name(recipe)
        if recipe and name == "custom":
            is_same = _settings(self._recipe(recipe)) == _settings(model)
            name = snapshot.recipe if is_same else "another"
        for key, asked, own in [
            ("recipe", name, snapshot.recipe),
            ("far", far, model.operating_point_.target_far),
            ("eyes", eyes, snapshot.eyes),
        ]:
            if asked not in (None, own):
                raise ValueError(
                    f"{self.path} was made with {option(key, own)}; "
                    f"{'a new gallery' if key == 'eyes' else 'rebuild'} can change "
                    f"that."
                )


def _read(snapshot: Snapshot, X: Samples, every_face: bool = False) -> FaceTable:
    if every_face:
        return read_every_face(snapshot.model, X, snapshot.eyes)
    if not len(X):
        return FaceTable()
    return snapshot.model.read(check_samples(snapshot.model, X, snapshot.eyes))


def _remove_photo(
    store: Store, snapshot: Snapshot, name: str, photo: Face | PhotoLike
) -> bool:
    """Delete one of a person's faces, and say whether they have others."""
    (sample,), person = snapshot.model.validate([photo]), snapshot.number(name)
    what = getattr(sample, "name", "This sample")
    faces = [
        face for face in store.faces_like(fingerprint(sample)) if face.person == person
    ]
    if not faces:
        raise ValueError(f"{what} is not among the photos of {name!r}.")
    has_others = len(faces) < snapshot.counts[faces[0].name]
    if has_others and not all(face.has_template for face in faces):
        raise ValueError(
            f"{what} cannot be parted from the other photos of {name!r}, which were "
            "enrolled as one template. Remove the person, and enrol them again."
        )
    for face in faces:
        store.remove_face(face)
    return has_others


def _forget(store: Store, model: FaceVerifier, person: int) -> None:
    """Take a person out of a cohort or the negatives, if they are there."""
    if model.pretrained:
        return
    before = copy.copy(model.verifier_).clear()
    after = copy.deepcopy(model.verifier_).remove(object_array([person])).clear()
    if joblib.hash(after) != joblib.hash(before):
        model = copy.copy(model)
        model.verifier_, model.margins_ = after, {}
        model.operating_point_ = model.operating_point_.unmeasured()
        store.set_model(model)


def _settings(model: FaceVerifier) -> dict[str, object]:
    """Return the parts' types and plain parameters, less the gallery's own."""
    return {
        key: type(value) if hasattr(value, "get_params") else value
        for key, value in model.get_params().items()
        if (hasattr(value, "get_params") or np.isscalar(value))
        and not key.startswith(("detector", "calibration"))
        and not key.endswith(("sha256", "n_jobs", "model"))
    }
