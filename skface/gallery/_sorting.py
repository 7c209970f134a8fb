"""Sort a folder's faces by person, and read the table back once it has names."""

import csv
import io
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._files import Outputs, relative_path
from .._names import clean_name, clean_names
from .._tables import (
    at_line,
    image_path,
    parse_number,
    path_cell,
    read_table,
    unprotect,
)
from .._validation import object_array
from ..photos import Face, Samples
from ..recipes import Recipe
from ._clustering import group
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
        Groups are numbered from 0, the largest first.
    skipped : dict
        Each photo that gave no face, with the reason.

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

    def to_csv(self, folder: str | os.PathLike[str] = ".") -> str:
        """Return the table, with an empty column for names.

        Parameters
        ----------
        folder : path, default="."
            Where it will be saved; its paths are relative to that.

        Returns
        -------
        str
            What :func:`load_clusters` reads.
        """
        text, root = io.StringIO(), Path(folder).resolve()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["cluster", "name", "path", *_BOX])
        for face, label in zip(self.faces, self.labels.tolist(), strict=True):
            path = relative_path(str(face.image), root)
            writer.writerow([label, "", path_cell(path), *map(round, face.box or ())])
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
        page = contact_sheet(self.faces, self.labels).encode(errors="replace")
        out.write("clusters.html", page, private=True)


def sort_faces(
    photos: Samples, threshold: float | None = None, recipe: Recipe = "sface"
) -> SortedFaces:
    """Find every face in some photos, and group them as :class:`FaceClusterer` does.

    Parameters
    ----------
    photos : list of paths or of Face
        One that cannot be read does not stop the others.
    threshold : float, optional
        Higher values split more people, and mix fewer.
    recipe : str, FaceVerifier or path, default="sface"
        A model that has a threshold, or its file.

    Returns
    -------
    SortedFaces
        It can write a table and a contact sheet.
    """
    model = ready_model(recipe)
    table = model.read(model.validate(photos), every_face=True)
    labels = group(model, table.found, threshold)
    order = np.argsort(labels, kind="stable")
    faces = table.found.column("face")[order].tolist()
    return SortedFaces(faces, labels[order], table.failures)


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
