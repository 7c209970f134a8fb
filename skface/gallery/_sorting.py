"""Sort a folder's faces by person, and read the table back once it has names."""

import csv
import io
import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .._files import Outputs, relative_path
from .._names import clean_name, clean_names
from .._tables import (
    at_line,
    image_path,
    parse_number,
    path_cell,
    protect,
    read_table,
    unprotect,
)
from .._validation import check_count, object_array
from ..photos import Face, Samples
from ..recipes import Recipe
from ._clustering import group
from ._enrolment import read_every_face
from ._gallery import Gallery
from ._pictures import contact_sheet
from ._training import ready_model

_BOX = "left", "top", "right", "bottom"


@dataclass(frozen=True, eq=False)
class SortedFaces:
    """Faces, and the group of each.

    Parameters
    ----------
    faces : list of Face
        In the order of their groups.
    labels : ndarray of shape (n_faces,)
        Groups are numbered from 0, the largest first. Those that have a name come
        after the other groups, and single faces last.
    skipped : dict
        Each photo that gave no face, with the reason.
    names : dict, optional
        The name of each group that a gallery knows.

    See Also
    --------
    sort_faces : Makes it.

    Examples
    --------
    >>> SortedFaces([], np.empty(0), {}).to_csv().split()
    ['cluster,name,path,left,top,right,bottom']
    """

    faces: list[Face]
    labels: np.ndarray
    skipped: dict[str, str]
    names: dict[int, str] = field(default_factory=dict)

    def to_csv(self, folder: str | os.PathLike[str] = ".") -> str:
        """Return the table, with a column for names.

        Parameters
        ----------
        folder : path, default="."
            Where it will be saved; its paths are relative to that.

        Returns
        -------
        str
            The CSV text, which :func:`load_clusters` reads.
        """
        text, root = io.StringIO(), Path(folder).resolve()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["cluster", "name", "path", *_BOX])
        for face, label in zip(self.faces, self.labels.tolist(), strict=True):
            path = relative_path(str(face.image), root)
            writer.writerow(
                [
                    label,
                    protect(self.names.get(label, "")),
                    path_cell(path),
                    *map(round, face.box or ()),
                ]
            )
        return text.getvalue()

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write ``clusters.csv`` and ``clusters.html``, for their owner alone.

        Parameters
        ----------
        folder : path
            A table there that has been edited is never replaced.
        """
        out = Outputs(folder, ["cluster"])
        out.check("clusters.csv", "clusters.html")
        # The byte order mark tells a spreadsheet that this is UTF-8.
        table = self.to_csv(folder).encode("utf-8-sig")
        out.write("clusters.csv", table, private=True)
        page = contact_sheet(self.faces, self.labels, self.names, folder).encode(
            errors="replace"
        )
        out.write("clusters.html", page, private=True)


def sort_faces(
    photos: Samples,
    threshold: float | None = None,
    recipe: Recipe = "sface",
    *,
    gallery: Gallery | str | os.PathLike[str] | None = None,
    min_size: int = 1,
) -> SortedFaces:
    """Find every face in some photos, and group them as :class:`FaceClusterer` does.

    Parameters
    ----------
    photos : list of paths or of Face, or PhotoIndex
        One that cannot be read does not stop the others.
    threshold : float, optional
        Higher values split more people, and mix fewer.
    recipe : str, FaceVerifier or path, default="sface"
        A model that has a threshold, or its file.
    gallery : Gallery or path, optional
        Its people get their names, and only the other faces are clustered. Its model
        takes the place of ``recipe``.
    min_size : int, default=1
        Leave out smaller clusters. A face that is too poor to judge is one by itself.

    Returns
    -------
    SortedFaces
        The faces, with their groups and any names. It can write them as a table and as
        a page.
    """
    check_count(min_size, "min_size")
    if isinstance(gallery, str | os.PathLike):
        gallery = Gallery(gallery)
    model = ready_model(recipe) if gallery is None else gallery.model
    table = read_every_face(model, photos)
    faces = table.found
    # Each face's group is a name, or else a number; at first, one of its own.
    groups: list[str | int] = [-1 - i for i in range(len(faces))]
    if gallery is not None:
        groups = [
            d.name or own for d, own in zip(model.decide(faces), groups, strict=True)
        ]
    unknown = [
        i for i, row in enumerate(faces) if isinstance(groups[i], int) and not row.fault
    ]
    labels = group(model, faces.take(unknown), threshold)
    for i, label in zip(unknown, labels.tolist(), strict=True):
        groups[i] = label

    sizes = Counter(groups)
    kept = [g for g in sizes if isinstance(g, str) or sizes[g] >= min_size]
    kept.sort(key=lambda g: (_rank(g, sizes[g]), -sizes[g]))
    numbers = {g: number for number, g in enumerate(kept)}
    rows = sorted((numbers[g], i) for i, g in enumerate(groups) if g in numbers)
    return SortedFaces(
        [faces[i].face for _, i in rows],
        np.array([number for number, _ in rows], int),
        table.failures,
        {number: g for g, number in numbers.items() if isinstance(g, str)},
    )


def _rank(label: str | int, size: int) -> int:
    """Put new people first, then known ones, single faces, and poor faces."""
    if isinstance(label, str):
        return 1
    return 0 if size > 1 else 2 if label >= 0 else 3


def load_clusters(path: str | os.PathLike[str]) -> tuple[np.ndarray, np.ndarray]:
    """Read the faces that have been given names in a table of clusters.

    A name on one row serves its whole cluster. Clusters with no name are left out. A
    photo that has been deleted since is no error here: a gallery skips it.

    Parameters
    ----------
    path : path
        What :meth:`SortedFaces.write` wrote, after editing.

    Returns
    -------
    X : ndarray of shape (n_faces,)
        Each :class:`Face` has the box that says which one in its photo is meant.
    y : ndarray of shape (n_faces,)
        The names.
    """
    path = Path(path)
    table = read_table(path, ("cluster", "path"), ("name", *_BOX))
    rows = []
    given: dict[int, set[str]] = defaultdict(set)
    for line, (cell, image, name, *box) in table:
        with at_line(path, line):
            cluster = _cluster(cell)
        if name := clean_name(unprotect(name)):
            given[cluster].add(name)
        rows.append((line, cluster, unprotect(image), name, box))

    faces, names = [], []
    for line, cluster, image, name, box in rows:
        with at_line(path, line):
            if not name and len(given[cluster]) > 1:
                raise ValueError(
                    f"cluster {cluster} has several names, and this row has none. Name "
                    "every row of it, or delete this one."
                )
            if given[cluster]:
                edges = [*map(parse_number, box)] if any(box) else None
                faces.append(Face(image_path(path, image, must_exist=False), box=edges))
                names.append(name or min(given[cluster]))
    if not faces:
        raise ValueError(f"{path} has no names yet; put them in its column 'name'.")
    return object_array(faces), clean_names(names)


def _cluster(cell: str) -> int:
    number = parse_number(cell)
    if not number.is_integer():
        raise ValueError(f"the cluster is {cell!r}, not a whole number.")
    return int(number)
