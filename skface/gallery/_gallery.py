"""Enrol, verify and identify people in a file."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._names import clean_names
from ..photos import Face, PhotoLike, Samples
from ..verification import FaceVerifier
from . import _changes, _deciding, _file
from ._enrolment import Enrolment
from ._founding import Founding
from ._inputs import as_samples, named_samples, with_eyes
from ._reading import NO_FACE, Purpose, Reading, read_photos
from ._recipes import Recipe, is_recipe_of
from ._results import Decision, Summary
from ._roster import Roster
from ._store import Store
from ._summary import summarize


class Gallery:
    """A file of enrolled people, with thresholds that keep a false-accept rate.

    The file is a SQLite database that only its owner can read, with a model and one
    row per face, and no photos. A change is one transaction. The object keeps the model
    loaded, notices changes by other processes, and may be shared by threads.

    Parameters
    ----------
    path : path
        The file, which the first :meth:`enroll` makes. It may also be a calibrated
        :class:`FaceVerifier` that :func:`save` wrote.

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

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._roster: Roster | None = None
        self._loading = Lock()

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return type(self), (self.path.absolute(),)

    @property
    def model(self) -> FaceVerifier:
        """A copy of the verifier, with everybody, at the strictest threshold."""
        roster = self._current()
        model = copy.deepcopy(roster.model)
        names = dict(zip(roster.ids.tolist(), roster.names, strict=True))
        model.verifier_.relabel(names)
        if names:
            labels, rows = np.unique(roster.names, return_index=True)
            model.verifier_.set_templates(labels, roster.templates[rows])
        with _file.reading(self.path) as store:
            model.client_images_ = store.fingerprints()
        point, margin = roster.identify_point, roster.margins.max(initial=0)
        model.operating_point_ = replace(
            point,
            threshold=point.threshold + margin,
            tail_scores=point.tail_scores + margin,
        )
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
        background: tuple[Samples, ArrayLike] | None = None,
    ) -> Summary:
        """Create the gallery, or add people or photos to it.

        Of several faces in a photo, the one that matches the person's other photos is
        taken. A photo that is ambiguous, too poor, unreadable or unlike the person's
        others is skipped. If all are, that is an error.

        Parameters
        ----------
        X : list of Face or of photos
            Or vectors, for a recipe with no features.
        y : array-like of shape (n_samples,)
            The names. Rows labelled None are left out.
        recipe : str, FaceVerifier or path, optional
            A new gallery's: a name for :func:`make_recipe`, a model, or a saved one.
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
            Other people's photos, for a new gallery to measure its FAR on and to train
            a recipe on. An existing gallery has no use for them.

        Returns
        -------
        Summary
            With what was ``added`` and ``skipped``.
        """
        if not _file.exists(self.path):
            founding = Founding(recipe or "sface", eyes, far)
            samples, names = named_samples(founding.model, X, y)
            samples = with_eyes(founding.model, samples, founding.eyes, asked=eyes)
            readings = founding.read(samples, names, background)
            with _file.writing(self.path) as store:
                if store.is_new:  # Or else another writer has just made it.
                    founding.create(store)
                    roster = Roster.load(store)
                    enrolment = Enrolment(store, roster, force, founding.numbers)
                    self._roster, summary = enrolment.run(readings, names)
                    return replace(summary, created=True)

        before = self._current()
        self._check_options(before, recipe, eyes, far)
        samples, names = named_samples(before.model, X, y)
        samples = with_eyes(before.model, samples, before.eyes, asked=eyes)
        readings = read_photos(before.model, samples, "enroll")
        with self._changing() as (store, roster):
            if roster.origin != before.origin:
                raise OSError(f"{self.path} was replaced while the photos were read.")
            # If the commit fails, the file's revision differs and it is loaded again.
            self._roster, summary = Enrolment(store, roster, force).run(readings, names)
        return summary

    def verify(self, name: str, image: "Face | PhotoLike") -> Decision:
        """Say whether a photo shows this person.

        Of several faces, a large one at the centre is judged, or else the largest.

        Parameters
        ----------
        name : str
            Somebody who is enrolled.
        image : Face or photo
            One with no face is an error.

        Returns
        -------
        Decision
            Its ``remarks`` tell if there were several faces.
        """
        roster = self._current()
        row = roster.row(name)
        (reading,) = _read(roster, [image], "main")
        return _deciding.verify(roster, row, reading)

    def identify(self, images: Samples) -> list[Decision]:
        """Name the largest face in each photo, or nobody.

        Parameters
        ----------
        images : list of Face or of photos
            One that has no face, or cannot be read, does not stop the others.

        Returns
        -------
        list of Decision
            One for each photo. Its ``status`` tells a stranger from no face.
        """
        roster = self._current()
        return _deciding.identify(roster, _read(roster, images, "largest"))

    def identify_all(self, photo: "Face | PhotoLike") -> list[Decision]:
        """Name every face in a photo.

        Parameters
        ----------
        photo : Face or photo
            One that cannot be read is an error.

        Returns
        -------
        list of Decision
            One for each face, largest first, with its ``box``; empty if there is none.
        """
        roster = self._current()
        (reading,) = _read(roster, [photo], "all")
        if reading.fault == NO_FACE:
            return []
        reading.require_face()
        return _deciding.identify(roster, [reading])

    def identify_many(self, images: Samples) -> list[Decision]:
        """Name every face in each of many photos, on all cores.

        Parameters
        ----------
        images : list of Face or of photos
            One that has no face, or cannot be read, does not stop the others.

        Returns
        -------
        list of Decision
            In the photos' order: one for each face, or one for a photo that gave none.
        """
        roster = self._current()
        return _deciding.identify(roster, _read(roster, images, "all"))

    def remove(self, name: str, photo: "Face | PhotoLike | None" = None) -> Summary:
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
        with self._erasing() as (store, roster):
            row = roster.row(name)
            if photo is None:
                _changes.remove_person(store, roster, row)
            else:
                (sample,) = as_samples(roster.model, [photo])
                _changes.remove_photo(store, roster, row, sample)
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
        with self._erasing() as (store, roster):
            _changes.rename_person(store, roster, roster.row(old), new)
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
        with self._erasing() as (store, roster):
            _changes.merge_people(store, roster, roster.row(name), roster.row(into))
        return self.summary()

    def summary(self) -> Summary:
        """Say who is enrolled, and the errors to expect.

        Returns
        -------
        Summary
            With the people in order of their names.
        """
        summary = summarize(self._current())
        return replace(summary, people=dict(sorted(summary.people.items())))

    def _current(self) -> Roster:
        """Return the roster, loading it again if the file has changed."""
        with self._loading:
            roster = self._roster
            if roster is None or roster.revision != _file.revision(self.path):
                with _file.reading(self.path) as store:
                    roster = self._roster = Roster.load(store, roster)
        return roster

    @contextmanager
    def _changing(self, erases: bool = False) -> Iterator[tuple[Store, Roster]]:
        """Yield a gallery that exists for one transaction, with its roster."""
        with _file.writing(self.path, erases) as store:
            _file.require(self.path)
            yield store, Roster.load(store, self._roster)

    @contextmanager
    def _erasing(self) -> Iterator[tuple[Store, Roster]]:
        self._current()  # Load it before other writers are kept waiting.
        with self._changing(erases=True) as (store, roster):
            yield store, roster
            store.touch()

    def _check_options(
        self, roster: Roster, recipe: Recipe | None, eyes: str | None, far: float | None
    ) -> None:
        if recipe is not None and not is_recipe_of(recipe, roster.model, roster.recipe):
            raise ValueError(
                f"{self.path} was made with recipe='{roster.recipe}'; another recipe "
                "needs a new gallery."
            )
        target = roster.verify_point.target_far
        if far not in (None, target):
            raise ValueError(
                f"{self.path} was made for far={target:g}; another FAR needs a new "
                "gallery."
            )
        if eyes not in (None, roster.eyes):
            raise ValueError(
                f"{self.path} was made with eyes='{roster.eyes}', so it cannot take "
                f"{eyes}."
            )


def _read(roster: Roster, X: Any, purpose: Purpose) -> list[Reading]:
    samples = with_eyes(roster.model, as_samples(roster.model, X), roster.eyes)
    return read_photos(roster.model, samples, purpose)
