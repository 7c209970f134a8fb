"""The table of faces: what is found in some photos, and what is computed from it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, Self

import numpy as np

from .._parallel import even_slices, parallel_map
from .._validation import (
    check_choice,
    is_missing_sample,
    listing,
    object_array,
    stack_rows,
)
from ..photos import (
    TOO_LARGE,
    Face,
    UnreadablePhotoError,
    as_faces,
    fingerprint,
    unreadable,
)
from ._choice import RIVALS, Detector, candidates, choose_face

# Photos are described together, until their pixels take this much memory.
_RUN_BYTES = 2**25


class NoFaceError(ValueError):
    """A photo has no face, and there is no way to leave it out.

    See Also
    --------
    find_faces : Tells which photos have none.

    Examples
    --------
    >>> issubclass(NoFaceError, ValueError)
    True
    """


@dataclass(eq=False)
class FaceRow:
    """One face, or one photo that gave none.

    Parameters
    ----------
    photo : int
        The photo's position among those that were read.
    name : str
        What messages call it.
    face : Face or ndarray
        The face with its box, or what was given if none was found.
    status : {"found", "no face", "unreadable"}
        Whether there is a face.
    error : UnreadablePhotoError or None
        Why the photo is unreadable.
    n_faces : int
        The number of faces found in the photo.
    is_main : bool
        Whether the photo plainly means this face, and none of the others.
    key : str
        The face's :func:`~skface.photos.fingerprint`, if that was asked for.
    sample : ndarray or None
        Its description, such as what a verifier compares.
    quality : float
        Below 1, the face is too blurred, small or dark to judge.
    origin : Face or None
        With ``key``, the face as it was found, should ``face`` be replaced by a
        cut-out.

    See Also
    --------
    FaceTable : Holds the rows.

    Examples
    --------
    >>> FaceRow(0, "wall.jpg", Face("wall.jpg"), status="no face").fault
    'no face was found'
    """

    photo: int
    name: str
    face: Any
    status: str = "found"
    error: UnreadablePhotoError | None = None
    n_faces: int = 0
    is_main: bool = False
    key: str = ""
    sample: Any = None
    quality: float = np.inf
    origin: Face | None = None

    @property
    def box(self) -> tuple[float, float, float, float] | None:
        """The face's left, top, right and bottom, if they are known."""
        return getattr(self.face, "box", None) if self.status == "found" else None

    @property
    def label(self) -> str:
        """The photo's name, and which face this is if it has several."""
        return self.placed_name if self.n_faces > 1 else self.name

    @property
    def placed_name(self) -> str:
        """The photo's name, and the face's box if it has one."""
        box = ",".join(f"{edge:.0f}" for edge in getattr(self.face, "box", None) or ())
        return f"{self.name}, the face at {box}" if box else self.name

    @property
    def fault(self) -> str | None:
        """Why there is no face that can be judged, or None if there is."""
        if self.error:
            return str(self.error).removeprefix(f"{self.name}: ")
        if self.status == "no face":
            return "no face was found"
        if self.quality < 1:
            return "the face is too blurred, small or dark to judge"
        return None


class FaceTable(list[FaceRow]):
    """A list of :class:`FaceRow`, in the order of the photos.

    Parameters
    ----------
    iterable : iterable of FaceRow, optional
        The rows.

    See Also
    --------
    read_faces : Fills one.

    Examples
    --------
    >>> read_faces(as_faces([np.zeros((9, 9)), b"junk"]), keys=True).column("status")
    array(['found', 'unreadable'], dtype=object)
    """

    @property
    def is_found(self) -> np.ndarray:
        """A mask of the rows that have a face."""
        return np.array([row.status == "found" for row in self], bool)

    @property
    def found(self) -> Self:
        """The rows that have a face."""
        return type(self)(row for row in self if row.status == "found")

    @property
    def samples(self) -> np.ndarray:
        """The descriptions of the faces that were found, as one array."""
        return stack_rows(row.sample for row in self.found)

    @property
    def failures(self) -> dict[str, str]:
        """The names of the photos that gave no face, each with the reason."""
        return {row.name: row.fault or "" for row in self if row.status != "found"}

    def column(self, name: str) -> np.ndarray:
        """Return one field of every row.

        Parameters
        ----------
        name : str
            An attribute of :class:`FaceRow`.

        Returns
        -------
        ndarray of shape (n_rows,)
            The values, as objects.
        """
        return object_array(getattr(row, name) for row in self)

    def fill(self, name: str, values: Iterable[Any]) -> None:
        """Set one field of every row.

        Parameters
        ----------
        name : str
            An attribute of :class:`FaceRow`.
        values : iterable of length n_rows
            The new values.
        """
        for row, value in zip(self, values, strict=True):
            setattr(row, name, value)

    def take(self, positions: Iterable[int]) -> Self:
        """Select rows.

        Parameters
        ----------
        positions : iterable of int
            Which ones.

        Returns
        -------
        FaceTable
            A table that shares them with this one.
        """
        return type(self)(self[i] for i in positions)

    def require(self, n_faces: int = 0) -> Self:
        """Raise if a photo is unreadable, or if too few rows have a face.

        Parameters
        ----------
        n_faces : int, default=0
            The fewest faces that will do.

        Returns
        -------
        FaceTable
            This table.
        """
        for row in self:
            if row.error:
                raise row.error
        if self.is_found.sum() < n_faces:
            raise NoFaceError(no_face_message(self.column("name")[~self.is_found]))
        return self


def read_faces(
    samples: np.ndarray,
    detector: Detector | None = None,
    which: str = "main",
    describe: Callable[[FaceTable], None] | None = None,
    *,
    count: bool = False,
    keys: bool = False,
    kept_bytes: int = 0,
    batch_size: int = 32,
    n_jobs: int | None = None,
) -> FaceTable:
    """Decode photos, find their faces and describe them, on all cores.

    A photo is decoded once for all of that. One that is unreadable, or has no face,
    gets a row that says so.

    Parameters
    ----------
    samples : ndarray of shape (n_samples,)
        Faces from :func:`~skface.photos.as_faces`; or arrays, each its own face.
    detector : Detector, optional
        Without one, each sample is its own face.
    which : {"main", "largest", "central", "all"}, default="main"
        Which of a photo's faces get a row.
    describe : callable, optional
        Fills in ``sample`` and ``quality`` for a few rows that have a face.
    count : bool, default=False
        Look for small faces too, so that ``n_faces`` is complete.
    keys : bool, default=False
        Fill in ``key``.
    kept_bytes : int, default=0
        The memory in which decoded photos stay with their faces.
    batch_size : int, default=32
        Most photos to describe at a time.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Returns
    -------
    FaceTable
        The faces, with at least one row for each sample.
    """
    check_choice(which, "which_face", [*RIVALS, "all"])
    rule = "main" if which == "all" else which
    reader = _Reader(
        detector=detector,
        rule=rule,
        takes_all=which == "all",
        share=0 if count or which == "all" else RIVALS[rule],
        describe=describe,
        keys=keys,
        kept_bytes=kept_bytes // len(samples),
    )
    numbered = list(enumerate(samples))
    batches = [numbered[part] for part in even_slices(len(samples), batch_size)]
    results = parallel_map(reader.read, batches, n_jobs, "Reading faces")
    return FaceTable(row for rows in results for row in rows)


@dataclass(frozen=True, kw_only=True)
class _Reader:
    """What one task of :func:`read_faces` does. ``kept_bytes`` is for each photo."""

    detector: Detector | None
    rule: str
    takes_all: bool
    share: float
    describe: Callable[[FaceTable], None] | None
    keys: bool
    kept_bytes: int

    def read(self, batch: list[tuple[int, Any]]) -> FaceTable:
        table, sources = FaceTable(), dict(batch)
        for run in self._runs(batch):
            self._describe(run.found)
            for row in run:
                if isinstance(row.face, Face):
                    self._release(row, sources[row.photo])
            table += run
        return table

    def _describe(self, rows: FaceTable) -> None:
        """Describe faces together, or one by one if a photo fails only now."""
        try:
            if self.describe and rows:
                self.describe(rows)
        except (UnreadablePhotoError, MemoryError) as error:
            if len(rows) == 1:
                _fail(rows[0], error)
            else:
                for row in rows:
                    self._describe(FaceTable([row]))

    def _runs(self, batch: list[tuple[int, Any]]) -> Iterator[FaceTable]:
        """Yield rows whose decoded photos fit in memory together."""
        run, n_bytes = FaceTable(), 0
        for source, group in groupby(
            batch, lambda item: getattr(item[1], "photo", None)
        ):
            if source is None:
                run += (self._vector_row(*item) for item in group)
                continue
            photo = source.kept()
            for position, given in group:
                run += self._rows(position, given.replace(photo=photo))
            n_bytes += photo.n_kept_bytes
            if n_bytes > _RUN_BYTES:
                yield run
                run, n_bytes = FaceTable(), 0
        yield run

    def _vector_row(self, position: int, sample: np.ndarray) -> FaceRow:
        name = f"sample {position}"
        if is_missing_sample(sample):
            return FaceRow(position, name, sample, status="no face")
        key = fingerprint(sample) if self.keys else ""
        return FaceRow(position, name, sample, n_faces=1, is_main=True, key=key)

    def _rows(self, position: int, given: Face) -> list[FaceRow]:
        row = partial(FaceRow, position, given.name)
        try:
            faces = candidates(self.detector, given, self.share)
            if not faces:
                return [row(given, status="no face")]
            if faces[0] is given and (self.describe or self.keys):
                given.pixels()  # This checks its eyes, and tells the run its memory.
            main, is_plain = choose_face(faces, self.rule)
            return [
                row(
                    face,
                    n_faces=len(faces),
                    is_main=is_plain and face is main,
                    key=fingerprint(face) if self.keys else "",
                    origin=face if self.keys else None,
                )
                for face in (faces if self.takes_all else [main])
            ]
        except (UnreadablePhotoError, MemoryError) as error:
            return [_fail(row(given), error)]

    def _release(self, row: FaceRow, given: Face) -> None:
        """Let go of a decoded photo, unless there is room to keep it."""
        photo = row.face.photo
        row.origin = row.origin and row.origin.replace(photo=given.photo)
        is_decoded_copy = photo.source is given.photo.source
        if is_decoded_copy and not 0 < photo.n_kept_bytes <= self.kept_bytes:
            row.face = row.face.replace(photo=given.photo)


def _fail(row: FaceRow, error: Exception) -> FaceRow:
    if not isinstance(error, UnreadablePhotoError):
        error = unreadable(row.name, TOO_LARGE)
    row.status, row.error = "unreadable", error.with_traceback(None)
    return row


def find_faces(
    detector: Detector | None,
    X: Any,
    which: str = "main",
    n_jobs: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Find the face that each photo means.

    Parameters
    ----------
    detector : Detector or None
        With None, ``X`` may hold any samples, and is returned as it is. An array of
        NaN has no face.
    X : list of Face or of photos
        The samples.
    which : {"main", "largest", "central"}, default="main"
        The face to take of several; see :class:`~skface.FaceVerifier`.
    n_jobs : int, optional
        Number of threads; all cores by default.

    Returns
    -------
    faces : ndarray of shape (n_samples,)
        The face found, or else the sample.
    found : ndarray of shape (n_samples,)
        Whether there is a face.
    """
    if detector is None:
        return X, np.array([not is_missing_sample(sample) for sample in X], bool)
    check_choice(which, "which_face", RIVALS)
    table = read_faces(as_faces(X), detector, which, n_jobs=n_jobs).require()
    return table.column("face"), table.is_found


def no_face_message(names: Iterable[str]) -> str:
    """Say which photos have no face.

    Parameters
    ----------
    names : iterable of str
        The photos.

    Returns
    -------
    str
        A sentence for an error or a warning.
    """
    names = list(names)
    return f"No face was found in {len(names)} of the images: {listing(names)}."
