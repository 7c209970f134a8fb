"""Draw names on photos, and faces on a contact sheet."""

import base64
import io
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from importlib import resources
from pathlib import Path
from urllib.parse import quote

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .._files import Outputs, relative_names, relative_path
from .._names import printable
from .._parallel import parallel_map, slices
from .._tables import path_cell
from .._validation import group_rows
from ..photos import (
    TOO_LARGE,
    Face,
    PhotoLike,
    Samples,
    UnreadablePhotoError,
    as_faces,
    cut_colour,
)
from ..verification import Decision

_NAMED, _UNKNOWN = "#0a7d33", "#b3261e"
# The letters' size in pixels, at the least, and how many fit in a photo's longer side.
_SMALLEST_FONT, _LETTERS_PER_SIDE = 12, 55
_LONGEST_JPEG_SIDE, _BATCH = 65_500, 16

_MOST_PER_CLUSTER = 60
# A thumbnail's side, in pixels and in widths of the face, and where in it the eyes are.
_THUMBNAIL, _FIELD, _EYES = 96, 1.6, 0.5 + 0.42j


def draw_decisions(
    photo: "Face | PhotoLike", decisions: Iterable[Decision]
) -> Image.Image:
    """Draw each face's box on a copy of a photo, with its name.

    A stranger has a red box with a question mark, so no name can be taken for one.

    Parameters
    ----------
    photo : Face or photo
        The original.
    decisions : iterable of Decision
        From :meth:`Gallery.identify_all`.

    Returns
    -------
    PIL image
        The copy: upright, in RGB, and without the original's metadata.
    """
    from matplotlib import get_data_path  # Its font covers far more than Pillow's.

    image = Face(photo).photo.view(step=1)[0].convert("RGB")
    draw = ImageDraw.Draw(image)
    side = min(max(image.size), 2 * min(image.size))  # A panorama's is far too long.
    size = max(_SMALLEST_FONT, side // _LETTERS_PER_SIDE)
    font = ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", size)
    for decision in decisions:
        if decision.status in ("no face", "unreadable"):
            continue
        box = decision.box or (0, 0, image.width - 1, image.height - 1)
        colour = _NAMED if decision.accepted else _UNKNOWN
        text = printable(decision.name or "?")
        width, height = draw.textlength(text, font) + size / 2, 1.4 * size
        left = max(min(box[0], image.width - width), 0)
        top = min(box[3], image.height - height)
        draw.rectangle(box, outline=colour, width=max(2, size // 7))
        draw.rectangle((left, top, left + width, top + height), fill=colour)
        draw.text((left + size / 4, top + height / 2), text, "white", font, "lm")
    return image


def write_copies(
    photos: Samples,
    decisions: Iterable[Decision],
    folder: str | os.PathLike[str],
    draw: Callable[[Face, list[Decision]], Image.Image] = draw_decisions,
) -> dict[str, str]:
    """Write a JPEG of each photo with its names drawn, for their owner alone.

    The copies lie as the photos do below the folder that holds them all. A copy
    replaces only an earlier one of the same photo, and is otherwise numbered.

    Parameters
    ----------
    photos : list of Face
        The originals.
    decisions : list of Decision
        From :meth:`Gallery.identify_many`.
    folder : path
        Where the copies go.
    draw : callable, default=draw_decisions
        Makes a copy from a photo and its decisions.

    Returns
    -------
    dict
        The photos that could be identified but not drawn, with the reasons.
    """
    by_name: dict[str, list[Decision]] = defaultdict(list)
    for decision in decisions:
        if decision.status != "unreadable":
            by_name[decision.image].append(decision)
    faces = list(as_faces(photos)) if len(photos) else []
    files = {p.name: Path(str(p.image)) for p in faces if p.is_file}
    names, out, failed = (
        relative_names(files.values()),
        Outputs(folder, ["identify"]),
        {},
    )
    jobs = [(photo, by_name[photo.name]) for photo in faces if photo.name in by_name]
    for part in slices(len(jobs), _BATCH):
        copies = parallel_map(partial(_encoded, draw), jobs[part])
        for (photo, _), content in zip(jobs[part], copies, strict=True):
            path = files.get(photo.name)
            name = names[path] if path else "photo"
            name += "" if name.lower().endswith((".jpg", ".jpeg")) else ".jpg"
            if isinstance(content, Exception):
                failed[photo.name] = str(content) or TOO_LARGE
            else:
                out.write_for(
                    path.resolve() if path else photo.photo.checksum(), name, content
                )
    return failed


def _encoded(draw: Callable, job: tuple[Face, list[Decision]]) -> bytes | Exception:
    try:
        image = draw(*job)
        image.thumbnail((_LONGEST_JPEG_SIDE,) * 2)
        image.save(file := io.BytesIO(), "JPEG", quality=90)
    except (UnreadablePhotoError, MemoryError) as error:
        return error
    return file.getvalue()


def contact_sheet(
    faces: list[Face],
    labels: np.ndarray,
    names: dict[int, str],
    folder: str | os.PathLike[str],
) -> str:
    """Return a page that is for naming the clusters, and needs no other file."""
    import jinja2

    groups = group_rows(labels)[1] if faces else []
    shown = [i for rows in groups for i in rows[:_MOST_PER_CLUSTER].tolist()]
    pictures = parallel_map(_thumbnail, [faces[i] for i in shown], name="Drawing")
    source = resources.files(__package__).joinpath("clusters.html").read_text("utf-8")
    return jinja2.Template(source, autoescape=True).render(
        faces=faces,
        groups=groups,
        names=names,
        most=_MOST_PER_CLUSTER,
        pictures=dict(zip(shown, pictures, strict=True)),
        links={i: _link(faces[i], folder) for i in shown},
        cells=[
            [
                label,
                path_cell(Path(str(face.image)).as_posix()),
                *map(round, face.box or ()),
            ]
            for label, face in zip(labels.tolist(), faces, strict=True)
        ],
    )


def _link(face: Face, folder: str | os.PathLike[str]) -> str:
    path = relative_path(str(face.image), Path(folder).resolve())
    return (
        Path(path).as_uri()
        if Path(path).is_absolute()
        else f"./{quote(os.fsencode(path))}"
    )


def _thumbnail(face: Face) -> str:
    right, left = face.complex_eyes
    unit = np.sign(left - right) * _FIELD * face.width / _THUMBNAIL
    corner = (right + left) / 2 - unit * _THUMBNAIL * _EYES
    try:
        image = Image.fromarray(cut_colour(face.photo, corner, unit, _THUMBNAIL))
    except UnreadablePhotoError:  # An index outlasts its photos.
        image = Image.new("L", (1, 1), "grey")
    image.save(file := io.BytesIO(), "JPEG")
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
