"""Remember the faces in a library of photos, so that each is read only once."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from .._parallel import parallel_map, slices, tracked
from .._sqlite import kind_of
from ..datasets import find_photos
from ..detection import FaceTable
from ..gallery import Gallery, ready_model
from ..persistence import content_hash
from ..photos import Face, Photo, PhotoLike
from ..recipes import Recipe
from ..verification import Decision, FaceVerifier
from . import _store
from ._store import Stamp, Store

# So many photos are one transaction: a killed update loses at most these.
_BATCH = 256
# A search returns many faces, so even this leaves over 99% of them right on folds 1 to
# 3 of LFW. benchmarks/library.py checks it.
_FIND_FAR = 0.1


@dataclass
class IndexUpdate:
    """What :meth:`PhotoIndex.update` did.

    Parameters
    ----------
    n_read, n_moved, n_removed : int
        The photos that were new or changed, that had moved, and that were gone.
    n_away : int
        The photos that were not seen, but are kept because their drive may be
        unplugged.
    unreadable : dict
        Each photo that could not be read this time, with the reason.
    n_photos, n_faces : int
        What the index now holds.

    See Also
    --------
    PhotoIndex : Returns it.

    Examples
    --------
    >>> PhotoIndex("photos.index").update("photos").n_read  # doctest: +SKIP
    12
    """

    n_read: int = 0
    n_moved: int = 0
    n_removed: int = 0
    n_away: int = 0
    unreadable: dict[str, str] = field(default_factory=dict)
    n_photos: int = 0
    n_faces: int = 0


def is_index(path: str | os.PathLike[str]) -> bool:
    """Say whether a file is a :class:`PhotoIndex`.

    Parameters
    ----------
    path : path
        Any path.

    Returns
    -------
    bool
        True for an index, judged by its content and not its name.
    """
    return kind_of(Path(path)) == "photo index"


class PhotoIndex:
    """A file with the faces in some folders: their boxes and vectors.

    It is a SQLite database that only its owner can read, with no names and no pixels.
    It serves in place of a list of photos in :meth:`Gallery.identify_many` and
    :func:`~skface.gallery.sort_faces`, which then read no photo.

    Parameters
    ----------
    path : path
        The file, which the first :meth:`update` makes.
    recipe : str, FaceVerifier or path, default="sface"
        For a new index, a model that has a threshold and compares vectors, or its file.

    See Also
    --------
    Gallery : Gives the faces names.

    Examples
    --------
    >>> index = PhotoIndex("photos.index")
    >>> index.update("photos")  # doctest: +SKIP
    >>> [face.image for face in index.find("ada.jpg")]  # doctest: +SKIP
    ['/home/ada/photos/2024/beach.jpg']
    """

    def __init__(self, path: str | os.PathLike[str], recipe: Recipe = "sface") -> None:
        self.path, self.recipe = Path(path), recipe

    @property
    def model(self) -> FaceVerifier:
        """The model that describes its faces."""
        with _store.opened(self.path) as store:
            return store.model()

    def update(self, *folders: str | os.PathLike[str]) -> IndexUpdate:
        """Read new and changed photos, follow moved ones, and drop deleted ones.

        If it is killed, the next call goes on from there. Nothing is dropped from a
        folder that has no photos at all, as when its drive is unplugged.

        Parameters
        ----------
        *folders : path
            All below each is searched. Photos of other folders stay in the index.

        Returns
        -------
        IndexUpdate
            The counts, and the photos that could not be read.
        """
        roots = [Path(folder).resolve() for folder in folders]
        for root in roots:
            if not root.is_dir():
                raise FileNotFoundError(
                    f"{root}: no such folder. Is its drive plugged in?"
                )
        if not self.path.exists():
            _store.create(self.path, ready_model(self.recipe))
        result, changed, missing = IndexUpdate(), dict[str, Stamp](), set[str]()
        for root in roots:
            with _store.opened(self.path) as store:
                known = store.stamps(root)
            present, passed_over = _scan(root)
            changed |= {
                p: s for p, s in present.items() if known.get(p, s[:0])[:2] != s[:2]
            }
            gone = _deleted(known, present, passed_over)
            result.n_away += len(known.keys() - present.keys()) - len(gone)
            missing |= gone

        files, model = list(changed.items()), self.model if changed else None
        parts = slices(len(files), _BATCH)
        for part in tracked(parts, len(parts), "Indexing"):
            self._read(model, files[part], missing, result)
        with _store.opened(self.path) as store:
            if missing:
                with store.transaction():
                    store.remove(missing)
            result.n_removed = len(missing)
            result.n_photos, result.n_faces = store.count()
        return result

    def find(
        self,
        photo: "Face | PhotoLike | list | None" = None,
        far: float | None = None,
        *,
        gallery: Gallery | str | os.PathLike[str] | None = None,
        name: str | None = None,
    ) -> list[Decision]:
        """Find a person's faces, by examples or by their name in a gallery.

        Parameters
        ----------
        photo : Face or photo, or a list of them
            The person. Of several faces, the one that ``verify`` would judge is meant.
        far : float, optional
            The chance that any stranger is among the results; 0.1 by default. The
            threshold rises with the number of faces that are searched.
        gallery : Gallery or path, optional
            In place of a photo, with ``name``.
        name : str, optional
            Somebody who is enrolled there.

        Returns
        -------
        list of Decision
            The matching faces, best first, each with its photo's path in ``image``, and
            its ``box``.
        """
        if (photo is None) == (gallery is None) or (gallery is None) != (name is None):
            raise ValueError("Give example photos, or else a gallery and a name.")
        own = self.model
        if gallery is not None and name is not None:
            people = gallery if isinstance(gallery, Gallery) else Gallery(gallery)
            model = people.model_of(name)
        else:
            examples = own.read(
                own.validate(photo if isinstance(photo, list) else [photo])
            )
            examples.require(len(examples))
            model, templates = own, own.make_templates([(examples, None, None)])
            model.verifier_.set_templates(examples.column("name")[:1], templates)
        with _store.opened(self.path) as store, store.transaction("DEFERRED"):
            point = model.operating_point_.at(_FIND_FAR if far is None else far)
            per_face = -np.expm1(np.log1p(-point.target_far) / max(store.count()[1], 1))
            if _describe_alike(model, own):
                table = _search(store, model, model.thresholds(per_face)[0])
            else:
                table = None
        table = self.table(model).found if table is None else table
        found = filter(None, model.decide(table, claim=0, far=per_face))
        decisions = sorted(found, key=lambda decision: -(decision.score or 0))
        return [replace(decision, remarks=()) for decision in decisions]

    def table(self, model: FaceVerifier | None = None) -> FaceTable:
        """Return every face, as :meth:`FaceVerifier.read` would.

        Parameters
        ----------
        model : FaceVerifier, optional
            If it describes faces otherwise than the index does, it reads them again.

        Returns
        -------
        skface.detection.FaceTable
            A row for each face, or for a photo with none, in the order of the paths.
        """
        with _store.opened(self.path) as store, store.transaction("DEFERRED"):
            rows = [row for batch in store.batches() for row in store.rows(*batch)]
            table = FaceTable(
                sorted([*rows, *store.faceless()], key=lambda row: row.name)
            )
        if model is not None and table.found and not _describe_alike(model, self.model):
            again = model.read(table.found.column("face"))
            for row, new in zip(table.found, again, strict=True):
                row.sample, row.quality = new.sample, new.quality
                row.status, row.error = new.status, new.error
        return table

    def _read(
        self,
        model: FaceVerifier | None,
        files: list[tuple[str, Stamp]],
        missing: set[str],
        result: IndexUpdate,
    ) -> None:
        """Take in some files. One with the content of a missing photo has moved."""
        checksums = list(parallel_map(_checksum, [path for path, _ in files]))
        new = []
        with _store.opened(self.path) as store, store.transaction():
            for (path, stamp), checksum in zip(files, checksums, strict=True):
                twins = store.paths_with(checksum) if checksum else []
                old = path if path in twins else next(filter(_is_gone, twins), None)
                if old is None:
                    # A file that could not be opened is tried again next time.
                    new.append(
                        (path, stamp if checksum else stamp._replace(size=-1), checksum)
                    )
                else:
                    store.move(old, path, stamp)
                    missing.discard(old)
                    result.n_moved += old != path
        if new and model:
            table = model.read(
                model.validate([path for path, *_ in new]), every_face=True
            )
            if table.found and table.found[0].sample.ndim != 1:
                raise ValueError("An index needs a recipe that compares vectors.")
            with _store.opened(self.path) as store, store.transaction():
                store.add(new, table)
            result.n_read += len(new)
            result.unreadable |= {
                row.name: row.fault or "" for row in table if row.error
            }


def _scan(root: Path) -> tuple[dict[str, Stamp], list[Path]]:
    """Return the photos below a folder, and the entries that hid whatever they hold."""
    photos, others = find_photos(root, strict=False)
    stamps = {}
    for photo in photos:
        try:
            stat = photo.stat()
            stamps[str(photo)] = Stamp(stat.st_size, stat.st_mtime_ns, str(stat.st_dev))
        except OSError:
            others.append(photo)
    return stamps, others


def _deleted(
    known: dict[str, Stamp], present: dict[str, Stamp], hidden: list[Path]
) -> set[str]:
    """Tell the photos that were deleted from those whose drive is away."""
    if not present:
        return set()
    devices = {stamp.device for stamp in present.values()}
    devices |= {known[path].device for path in present if path in known}
    unseen, links = known.keys() - present.keys(), set(hidden)
    return {
        path
        for path in unseen
        if known[path].device in devices
        and links.isdisjoint([Path(path), *Path(path).parents])
    }


def _is_gone(path: str) -> bool:
    return not os.path.lexists(path)


def _checksum(path: str) -> str:
    with suppress(OSError):
        return Photo(path).checksum()
    return ""


def _search(store: Store, model: FaceVerifier, threshold: float) -> FaceTable:
    """Return the faces that reach a threshold against a model's one client."""
    verifier, table = model.verifier_, FaceTable()
    for faces, samples in store.batches():
        scores = verifier.compare(samples, verifier.templates_, verifier.classes_)
        if (is_match := scores[:, 0] >= threshold).any():
            table += store.rows(faces[is_match], samples[is_match])
    return table


def _describe_alike(first: FaceVerifier, second: FaceVerifier) -> bool:
    """Say whether two models give a face the same sample."""
    parts = [model.without_people() for model in (first, second)]
    return (
        len({content_hash((model.features_, model.verifier_)) for model in parts}) == 1
    )
