"""Write decisions as face tags, as a table, or as copies that hide the strangers."""

import csv
import io
import os
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from .._files import Outputs
from .._tables import protect
from ..datasets import save_tags
from ..detection import FaceDetector
from ..gallery import Track, write_copies
from ..photos import Face, Samples, is_same_place
from ..verification import Decision

# Hiding errs on the safe side: it takes fainter and smaller faces, leaves only names
# that so few strangers would get, and covers this many times a face's size.
_FAINT, _SMALL, _SURE_FAR, _COVER = 0.4, 0.01, 1e-4, 1.7
_CELLS = 3


def write_tags(decisions: Iterable[Decision]) -> tuple[int, dict[str, str]]:
    """Write the names that were found as XMP sidecars; see :func:`save_tags`.

    Parameters
    ----------
    decisions : iterable of Decision
        Those of files. One that names nobody writes nothing.

    Returns
    -------
    n_written : int
        The number of sidecars that got a new name.
    failed : dict
        The photos whose sidecar could not be written, with the reasons.
    """
    named = defaultdict(list)
    for decision in filter(None, decisions):
        if decision.name and decision.box:
            named[decision.image].append((decision.name, decision.box))
    n_written, failed = 0, {}
    for photo, faces in named.items():
        try:
            n_written += save_tags(photo, faces)
        except (OSError, ValueError) as error:
            failed[photo] = str(error)
    return n_written, failed


def write_table(
    results: Iterable[Decision | Track], path: str | os.PathLike[str]
) -> None:
    """Write a CSV with a row for each face or track, for its owner alone.

    Parameters
    ----------
    results : iterable of Decision or Track
        The rows. No name or path in them is taken for a formula.
    path : path
        The file. One that has been edited is never replaced.
    """
    writer = csv.writer(text := io.StringIO())
    columns = "path status name score left top right bottom start end"
    writer.writerow(columns.split())
    for result in results:
        decision = result.decision if isinstance(result, Track) else result
        times = (
            [f"{result.start:.2f}", f"{result.end:.2f}"]
            if isinstance(result, Track)
            else ["", ""]
        )
        score = "" if decision.score is None else f"{decision.score:.4f}"
        box = [round(edge) for edge in decision.box] if decision.box else [""] * 4
        cells = protect(decision.image), decision.status, protect(decision.name or "")
        writer.writerow([*cells, score, *box, *times])
    content = text.getvalue().encode("utf-8-sig", "backslashreplace")
    Outputs(Path(path).parent, ["identify"]).write(
        Path(path).name, content, private=True
    )


def write_blurred(
    photos: Samples, decisions: Iterable[Decision], folder: str | os.PathLike[str]
) -> dict[str, str]:
    """Write copies in which every face is hidden, but those of enrolled people.

    In doubt a face is hidden, and so are some things that only look like one. A face
    that is turned away or very small can still be missed. The copies have no metadata.

    Parameters
    ----------
    photos : list of Face
        The originals.
    decisions : list of Decision
        From :meth:`Gallery.identify_many`.
    folder : path
        Where the copies go, as for :func:`~skface.gallery.write_copies`.

    Returns
    -------
    dict
        The photos that could not be copied, with the reasons.
    """
    detector = FaceDetector(min_confidence=_FAINT, min_size=_SMALL)
    return write_copies(photos, decisions, folder, partial(_hide_strangers, detector))


def _hide_strangers(
    detector: FaceDetector, face: Face, decisions: list[Decision]
) -> Image.Image:
    photo = face.photo.kept()
    judged = [(Face(photo, box=d.box), d) for d in decisions if d.box]
    shown = [f for f, d in judged if d and (d.far or 0) <= _SURE_FAR]
    hidden = [f for f, _ in judged if f not in shown]
    hidden += [
        other
        for other in detector.detect(photo)
        if not any(_is_one_face(other, f) for f in shown)
    ]
    image = photo.view(step=1)[0].convert("RGB")
    for stranger in hidden:
        corners = np.reshape(stranger.box or (), (2, 2))
        corners = corners.mean(axis=0) + _COVER * (corners - corners.mean(axis=0))
        left, top, right, bottom = (
            corners.clip(0, image.size).astype(int).ravel().tolist()
        )
        if right > left and bottom > top:
            cells = image.crop((left, top, right, bottom)).resize(
                (_CELLS, _CELLS), Image.Resampling.BOX
            )
            image.paste(cells.resize((right - left, bottom - top)), (left, top))
    return image


def _is_one_face(first: Face, second: Face) -> bool:
    places = [face.without_eyes().place for face in (first, second)]
    return is_same_place(*places) and first.width > second.width / 2
