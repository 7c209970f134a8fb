"""The rows of an index's SQLite database.

The tables are the file format. ``photos`` has a row for each file. The faces of some
hundred photos share a row of ``batches``, so that a search reads a million of them in a
few thousand steps.
"""

import io
import os
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._files import atomic_write
from .._sqlite import APPLICATION_IDS, check_format, connect, naming
from ..detection import FaceRow, FaceTable
from ..persistence import FORMAT_VERSION, dump, read
from ..photos import Face, Photo, UnreadablePhotoError
from ..verification import FaceVerifier

_TABLES = f"""
    CREATE TABLE model (content BLOB NOT NULL);
    CREATE TABLE photos (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        path BLOB NOT NULL UNIQUE,
        size INTEGER, modified INTEGER, device TEXT, checksum TEXT,
        n_faces INTEGER NOT NULL, error BLOB, batch INTEGER);
    CREATE INDEX photos_by_checksum ON photos (checksum);
    CREATE TABLE batches (id INTEGER PRIMARY KEY, faces BLOB, samples BLOB, crc
    INTEGER); PRAGMA application_id = {APPLICATION_IDS["photo index"]};
    PRAGMA user_version = {FORMAT_VERSION};
"""
# Points that are not known are NaN.
FACE = np.dtype(
    [("photo", "<i8"), ("quality", "<f4"), ("box", "<f4", 4), ("points", "<f4", (5, 2))]
)


class Stamp(NamedTuple):
    """What tells, without reading a file, that it is as it was; and its drive."""

    size: int
    modified: int
    device: str


class Store:
    """An index's database. The caller begins and ends transactions."""

    def __init__(self, db: sqlite3.Connection, name: str) -> None:
        self.db, self.name = db, name

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        self.db.execute(f"BEGIN {kind}")
        yield  # After an error, closing the connection rolls it back.
        self.db.execute("COMMIT")

    def model(self) -> FaceVerifier:
        (content,) = self.db.execute("SELECT content FROM model").fetchone()
        return read(io.BytesIO(content), self.name)

    def count(self) -> tuple[int, int]:
        """Return the numbers of photos and of faces."""
        query = "SELECT count(*), coalesce(sum(n_faces), 0) FROM photos"
        return self.db.execute(query).fetchone()

    def stamps(self, folder: Path) -> dict[str, Stamp]:
        """Return what is known of the files below a folder."""
        start = os.fsencode(os.path.join(folder, ""))  # noqa: PTH118
        end = start[:-1] + bytes([start[-1] + 1])
        query = (
            "SELECT path, size, modified, device FROM photos "
            "WHERE path >= ? AND path < ?"
        )
        return {
            os.fsdecode(p): Stamp(*s) for p, *s in self.db.execute(query, [start, end])
        }

    def paths_with(self, checksum: str) -> list[str]:
        rows = self.db.execute("SELECT path FROM photos WHERE checksum = ?", [checksum])
        return [os.fsdecode(path) for (path,) in rows]

    def move(self, old: str, new: str, stamp: Stamp) -> None:
        if old != new:
            self.remove([new])
        self.db.execute(
            "UPDATE photos SET path = ?, size = ?, modified = ?, device = ? WHERE "
            "path = ?",
            [os.fsencode(new), *stamp, os.fsencode(old)],
        )

    def add(self, files: list[tuple[str, Stamp, str]], table: FaceTable) -> None:
        """Store paths, stamps and checksums, with the table that reading them gave."""
        self.remove(path for path, *_ in files)
        found, batch = table.found, None
        if found:
            batch = self.db.execute("INSERT INTO batches (crc) VALUES (0)").lastrowid
        numbers, rows = [], {row.photo: row for row in table}
        counts = np.bincount(
            [row.photo for row in found], minlength=len(files)
        ).tolist()
        for i, (path, stamp, checksum) in enumerate(files):
            error = os.fsencode(rows[i].fault or "") if rows[i].error else None
            cells = os.fsencode(path), *stamp, checksum, counts[i], error, batch
            statement = "INSERT INTO photos VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
            numbers.append(self.db.execute(statement, cells).lastrowid)
        if batch:
            records = [(numbers[r.photo], r.quality, *_geometry(r.face)) for r in found]
            self._write(batch, np.array(records, FACE), found.samples)

    def remove(self, paths: Iterable[str]) -> None:
        gone = defaultdict(list)
        for path in map(os.fsencode, paths):
            query = "SELECT id, batch FROM photos WHERE path = ?"
            for number, batch in self.db.execute(query, [path]).fetchall():
                self.db.execute("DELETE FROM photos WHERE id = ?", [number])
                gone[batch].append(number)
        for batch, numbers in gone.items():
            for faces, samples in list(self.batches("WHERE id = ?", batch)):
                stays = ~np.isin(faces["photo"], numbers)
                self._write(batch, faces[stays], samples[stays])

    def batches(
        self, where: str = "", *values: object
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield records of faces, and their samples."""
        query = f"SELECT faces, samples, crc FROM batches {where}"
        for faces, samples, crc in self.db.execute(query, values):
            if zlib.crc32(samples, zlib.crc32(faces)) != crc:
                raise ValueError(f"{self.name} is damaged; delete it, and index again.")
            if len(records := np.frombuffer(faces, FACE)):
                yield records, np.frombuffer(samples, "<f4").reshape(len(records), -1)

    def rows(self, faces: np.ndarray, samples: np.ndarray) -> FaceTable:
        """Return faces as a table, in which ``photo`` is the photo's number."""
        table, query = FaceTable(), "SELECT path, n_faces FROM photos WHERE id = ?"
        for (number, quality, box, points), sample in zip(
            faces.tolist(), samples, strict=True
        ):
            path, n_faces = self.db.execute(query, [number]).fetchone()
            face = _face(os.fsdecode(path), box, points)
            table.append(
                FaceRow(
                    number,
                    face.name,
                    face,
                    n_faces=n_faces,
                    sample=sample,
                    quality=quality,
                )
            )
        return table

    def faceless(self) -> Iterator[FaceRow]:
        """Yield a row for each photo that gave no face."""
        query = "SELECT id, path, error FROM photos WHERE n_faces = 0"
        for number, path, cause in self.db.execute(query).fetchall():
            face = Face(os.fsdecode(path))
            error = cause and UnreadablePhotoError(f"{face.name}: {os.fsdecode(cause)}")
            yield FaceRow(
                number, face.name, face, "unreadable" if error else "no face", error
            )

    def _write(self, batch: int, faces: np.ndarray, samples: np.ndarray) -> None:
        cells = faces.tobytes(), samples.astype("<f4").tobytes()
        crc = zlib.crc32(cells[1], zlib.crc32(cells[0]))
        self.db.execute(
            "REPLACE INTO batches VALUES (?, ?, ?, ?)", [batch, *cells, crc]
        )


@contextmanager
def opened(path: Path) -> Iterator[Store]:
    """Yield an index that exists."""
    if not path.is_file():
        raise FileNotFoundError(
            f"{path}: no such index; skface index or PhotoIndex.update makes one."
        )
    with naming(path), connect(path) as db:
        if not check_format(db, path, "photo index"):
            raise ValueError(f"{path} is no index.")
        db.execute("PRAGMA secure_delete = ON")
        yield Store(db, str(path))


def create(path: Path, model: FaceVerifier) -> None:
    """Write an empty index, which only its owner can read."""
    dump(model, content := io.BytesIO())
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.executescript(_TABLES)
        db.execute("INSERT INTO model VALUES (?)", [content.getvalue()])
        with atomic_write(path) as file:
            file.write(db.serialize())


def _geometry(face: Face) -> tuple[np.ndarray, np.ndarray]:
    points = np.full((5, 2), np.nan)
    known = face.landmarks or ((face.right_eye, face.left_eye) if face.has_eyes else ())
    points[: len(known)] = np.array(known).reshape(-1, 2)
    return np.array(face.box or [np.nan] * 4), points


def _face(path: str, box: np.ndarray, points: np.ndarray) -> Face:
    known = points[~np.isnan(points[:, 0])]
    edges = None if np.isnan(box[0]) else box
    if len(known) == len(points):
        return Face(Photo(path), box=edges, landmarks=points)
    return Face(Photo(path), *known, box=edges)
