"""The rows of a gallery's SQLite database.

The tables are the file format. ``settings`` holds the model, as
:func:`skface.save` writes it. A person's template is the sum of their faces', and of
their own ``template``, which holds what cannot be parted by photo. Each setting and
person has a checksum, and each template ends in one that covers its owner too.
"""

import io
import json
import secrets
import sqlite3
import zlib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from .._names import check_spelling, spelling
from .._sqlite import APPLICATION_IDS
from ..persistence import FORMAT_VERSION, dump, read
from ..photos import FingerprintIndex
from ..verification import BaseVerifier, FaceVerifier
from ._sources import Source

_SOURCE = Source._fields[1:]
_TABLES = (
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value, checksum INTEGER)",
    """CREATE TABLE people (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        spelling TEXT NOT NULL,
        margin REAL NOT NULL DEFAULT 0,
        template BLOB,
        checksum INTEGER)""",
    "CREATE TABLE faces (person INTEGER NOT NULL, fingerprint TEXT, template BLOB, "
    f"{', '.join(_SOURCE)})",
    "CREATE INDEX people_by_spelling ON people (spelling)",
    "CREATE INDEX faces_by_person ON faces (person)",
    "CREATE INDEX faces_by_fingerprint ON faces (fingerprint)",
)

_PERSON_CHECKSUM = "checksum(id, name, margin)"
# The CRC-32 of anything that ends in its own, and the size of that ending.
_RESIDUE, _CRC_BYTES = 0x2144DF1C, 4


class StoredFace(NamedTuple):
    """A row of ``faces``, with its person's name."""

    rowid: int
    person: int
    name: str
    has_template: bool


class People(NamedTuple):
    """Columns of ``people``, in the order of their numbers."""

    numbers: list[int]
    names: list[str]
    margins: list[float]
    n_faces: list[int]


class Store:
    """A gallery's database, inside one transaction."""

    def __init__(self, db: sqlite3.Connection, name: str, trusted: list[Any]) -> None:
        self.db, self.name, self.trusted = db, name, trusted
        self._layout: list[Any] | None = None
        db.create_function("checksum", -1, _checksum)

    @property
    def is_new(self) -> bool:
        return not self.db.execute("SELECT 1 FROM sqlite_master").fetchone()

    @property
    def revision(self) -> str:
        """What every change changes. All formats have it."""
        query = "SELECT value FROM settings WHERE key = 'revision'"
        return (self.db.execute(query).fetchone() or [""])[0]

    def create(self, model: FaceVerifier, **settings: object) -> None:
        for statement in _TABLES:
            self.db.execute(statement)
        self.db.execute(f"PRAGMA application_id = {APPLICATION_IDS['gallery']}")
        self.db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        self.set_model(model)
        self.set(**settings)
        self.touch("origin")

    def get(self, key: str) -> Any:
        query = "SELECT value, checksum FROM settings WHERE key = ?"
        if (row := self.db.execute(query, [key]).fetchone()) is None:
            return None
        if _checksum(key, row[0]) != row[1]:
            raise self.damaged(f"its {key} fails its checksum")
        return row[0]

    def set(self, **settings: object) -> None:
        for key, value in settings.items():
            row = key, value, _checksum(key, value)
            self.db.execute("REPLACE INTO settings VALUES (?, ?, ?)", row)

    def damaged(self, how: str) -> ValueError:
        return ValueError(f"{self.name} is damaged: {how}.")

    def add_columns(self) -> None:
        """Give a store of format 3 those that it lacks, and fill in the checksums."""
        for column in _SOURCE:
            self.db.execute(f"ALTER TABLE faces ADD {column}")
        for table in "settings", "people":
            self.db.execute(f"ALTER TABLE {table} ADD checksum INTEGER")
        self.db.execute("UPDATE settings SET checksum = checksum(key, value)")
        self.db.execute(f"UPDATE people SET checksum = {_PERSON_CHECKSUM}")
        self.convert_templates(lambda templates: templates, has_owners=False)

    def get_model(self) -> FaceVerifier:
        return read(io.BytesIO(self.get("model")), self.name, self.trusted)

    def set_model(self, model: FaceVerifier) -> None:
        # What the caller has put in the file, the caller trusts.
        foreign = dump(model, file := io.BytesIO())
        self.trusted += [thing for thing in foreign if thing not in self.trusted]
        self.set(model=file.getvalue())
        self.touch("model_revision")

    def touch(self, key: str = "revision") -> None:
        """Let every reader see that what it has loaded is out of date."""
        self.set(**{key: secrets.token_hex(8)})

    def people(self, only: int | None = None) -> People:
        """Return everybody, or one person if they are there."""
        where, values = ("", []) if only is None else ("WHERE id = ?", [only])
        query = (
            "SELECT id, name, margin, "
            "(SELECT count(*) FROM faces WHERE person = id), checksum "
            f"FROM people {where} ORDER BY id"
        )
        rows = self.db.execute(query, values).fetchall()
        *people, checksums = ([row[i] for row in rows] for i in range(5))
        if list(map(_checksum, *people[:3])) != checksums:
            raise self.damaged("a name or a margin fails its checksum")
        return People(*people)

    def find(self, name: str) -> int | None:
        """Return a person's number; a name that only looks like theirs is an error."""
        query = "SELECT name, id FROM people WHERE spelling = ?"
        alike = dict(self.db.execute(query, [spelling(name)]))
        if alike and name not in alike:
            check_spelling(name, {spelling(name): min(alike)})
        return alike.get(name)

    def add_person(self, name: str, person: int | None = None) -> int:
        statement = "INSERT INTO people (id, name, spelling) VALUES (?, ?, ?)"
        cursor = self.db.execute(statement, [person, name, spelling(name)])
        self._seal(person := cursor.lastrowid or 0)
        return person

    def update_person(self, person: int, **fields: Any) -> None:
        if "name" in fields:
            fields["spelling"] = spelling(fields["name"])
        if "template" in fields:
            fields["template"] = self._pack(fields["template"], person)
        changes = ", ".join(f"{field} = ?" for field in fields)
        statement = f"UPDATE people SET {changes} WHERE id = ?"
        self.people(person)  # Damage must not get a new checksum.
        self.db.execute(statement, [*fields.values(), person])
        self._seal(person)

    def raise_margin(self, person: int, margin: float) -> None:
        (own,) = self.people(person).margins
        self.update_person(person, margin=max(own, margin))

    def remove_person(self, person: int) -> None:
        self.db.execute("DELETE FROM faces WHERE person = ?", [person])
        self.db.execute("DELETE FROM people WHERE id = ?", [person])

    def add_face(
        self, person: int, source: Source, template: np.ndarray | None
    ) -> None:
        row = person, source.fingerprint, self._pack(template, person), *source[1:]
        self.db.execute(f"INSERT INTO faces VALUES ({', '.join('?' * len(row))})", row)

    def sources(self) -> list[tuple[str, Source]]:
        """Return each face's person, and where it came from."""
        query = (
            f"SELECT name, {', '.join(Source._fields)} FROM faces "
            "JOIN people ON person = id ORDER BY faces.rowid"
        )
        return [(name, Source(*cells)) for name, *cells in self.db.execute(query)]

    def drop(self) -> None:
        """Delete everything, so that :meth:`create` can start again."""
        for table in "settings", "people", "faces":
            self.db.execute(f"DROP TABLE {table}")
        self._layout = None

    def remove_face(self, face: StoredFace) -> None:
        self.db.execute("DELETE FROM faces WHERE rowid = ?", [face.rowid])

    def faces_like(self, key: str) -> list[StoredFace]:
        """Return the enrolled faces that match a fingerprint."""
        digest = key.partition("@")[0]
        rows = self.db.execute(
            "SELECT fingerprint, faces.rowid, person, name, faces.template NOT NULL "
            "FROM faces JOIN people ON person = id WHERE fingerprint BETWEEN ? AND ?",
            [digest, f"{digest}~"],
        )
        index = FingerprintIndex([(key, True)])
        return [StoredFace(*cells) for other, *cells in rows if index.find(other)]

    def templates(
        self, verifier: BaseVerifier, only: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the sorted numbers of one person or of all, and their templates."""
        where, values = ("", []) if only is None else ("AND person = ?", [only])
        rows = self.db.execute(
            "SELECT person, template FROM (SELECT person, template FROM faces "
            "UNION ALL SELECT id, template FROM people) "
            f"WHERE template NOT NULL {where}",
            values,
        ).fetchall()
        rows.sort(key=lambda row: row[0])
        owners = np.array([owner for owner, _ in rows], int)
        people, starts = np.unique(owners, return_index=True)
        templates = self._unpack(rows) if rows else np.empty(0)
        if len(people) < len(owners):
            templates = verifier.add_templates(templates, starts)
        return people, templates

    def merge(self, person: int, into: int, verifier: BaseVerifier) -> None:
        """Give one person's faces and their own template to another."""
        query = (
            "SELECT id, template FROM people WHERE id IN (?, ?) AND template NOT NULL"
        )
        if rows := self.db.execute(query, [person, into]).fetchall():
            (template,) = verifier.add_templates(self._unpack(rows), np.array([0]))
            self.update_person(into, template=template)
        query = (
            "SELECT rowid, template FROM faces WHERE person = ? AND template NOT NULL"
        )
        for rowid, blob in self.db.execute(query, [person]).fetchall():
            moved = self._pack(self._unpack([(person, blob)])[0], into)
            self.db.execute(
                "UPDATE faces SET template = ? WHERE rowid = ?", [moved, rowid]
            )
        self.db.execute("UPDATE faces SET person = ? WHERE person = ?", [into, person])

    def convert_templates(
        self, convert: Callable[[np.ndarray], np.ndarray], has_owners: bool = True
    ) -> None:
        """Replace every template, by ones that may have another shape."""
        new = []
        for table, owner in ("faces", "person"), ("people", "id"):
            query = (
                f"SELECT rowid, {owner}, template FROM {table} WHERE template NOT NULL"
            )
            if rows := self.db.execute(query).fetchall():
                old = self._unpack((who * has_owners, blob) for _, who, blob in rows)
                new.append((table, rows, convert(old)))
        self.set(template_layout=None)
        self._layout = None
        for table, rows, templates in new:
            statement = f"UPDATE {table} SET template = ? WHERE rowid = ?"
            for (rowid, who, _), template in zip(rows, templates, strict=True):
                self.db.execute(statement, [self._pack(template, who), rowid])

    def fingerprints(self) -> dict[str, list[str]]:
        """Return the fingerprints of each person's faces."""
        keys: dict[str, list[str]] = {}
        query = "SELECT name, fingerprint FROM faces JOIN people ON person = id"
        for name, key in self.db.execute(query):
            keys.setdefault(name, []).append(key)
        return keys

    def _seal(self, person: int) -> None:
        statement = f"UPDATE people SET checksum = {_PERSON_CHECKSUM} WHERE id = ?"
        self.db.execute(statement, [person])

    def _pack(self, template: np.ndarray | None, person: int) -> bytes | None:
        if template is None:
            return None
        if self._layout is None:
            if self.get("template_layout") is None:
                dtype = template.dtype.newbyteorder("<").str
                self.set(template_layout=json.dumps([dtype, template.shape]))
            self._layout = json.loads(self.get("template_layout"))
        dtype, shape = self._layout
        if list(template.shape) != shape:
            raise ValueError(f"{self.name} was made from features of another length.")
        content = template.astype(dtype, copy=False).tobytes()
        return content + zlib.crc32(content, person).to_bytes(_CRC_BYTES, "little")

    def _unpack(self, rows: Iterable[tuple[int, bytes]]) -> np.ndarray:
        """Return the templates in rows of a person and their bytes."""
        dtype, shape = json.loads(self.get("template_layout"))
        contents = bytearray()
        for person, blob in rows:
            if not isinstance(blob, bytes) or zlib.crc32(blob, person) != _RESIDUE:
                raise self.damaged("a template fails its checksum")
            contents += blob[:-_CRC_BYTES]
        return np.frombuffer(contents, dtype).reshape(-1, *shape)


def _checksum(*cells: object) -> int:
    """Return the CRC-32 of some cells. Only the last may be bytes."""
    if isinstance(cells[-1], bytes):
        return zlib.crc32(cells[-1], _checksum(*cells[:-1]))
    return zlib.crc32("\0".join(map(str, cells)).encode())
