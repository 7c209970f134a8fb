"""What a gallery remembers of where each face came from."""

import io
import json
import os
from typing import Any, NamedTuple

from ..detection import FaceRow
from ..photos import Face, Photo, close_up

# A kept face has this side in pixels, and spans so many eye distances: enough for the
# widest window of any recipe, with its shifts and turns.
_SIDE, _FIELD = 256, 5.5


class Source(NamedTuple):
    """A face's fingerprint, its file and its place there, and perhaps a crop of it."""

    fingerprint: str
    path: bytes | None = None
    place: str | None = None
    crop: bytes | None = None
    crop_place: str | None = None

    @classmethod
    def of(cls, row: FaceRow, keeps_face: bool) -> "Source":
        """Describe a face that has just been read."""
        face, source = row.origin, cls(row.key)
        if face is not None and face.is_file:
            source = source._replace(
                path=os.fsencode(str(face.image)), place=_place(face)
            )
        if face is not None and keeps_face:
            crop = close_up(face, _SIDE, _FIELD)
            crop.photo.view()[0].save(file := io.BytesIO(), "JPEG", quality=92)
            source = source._replace(crop=file.getvalue(), crop_place=_place(crop))
        return source

    def face(self, person: str) -> Face:
        """Return the face in its photo if that is as it was, or else in its crop."""
        cause = f"no file is known for a photo of {person}"
        name = os.fsdecode(self.path) if self.path else f"a photo of {person}"
        if self.path:
            photo = Photo(name)
            try:
                if photo.digest() == self.fingerprint.partition("@")[0]:
                    return _placed(photo, self.place)
                cause = "it has been changed"
            except ValueError as error:
                cause = str(error)
        if self.crop:
            return _placed(Photo(self.crop, name), self.crop_place)
        return Face(Photo(b"", name, error=cause))


def stored_face(row: tuple[str, Source]) -> Face:
    """Return the face of a person's name and a source."""
    return row[1].face(row[0])


def _place(face: Face) -> str:
    fields = "right_eye", "left_eye", "box", "landmarks"
    return json.dumps({name: getattr(face, name) for name in fields})


def _placed(photo: Photo, place: Any) -> Face:
    return Face(photo, **json.loads(place))
