"""Write a file whole or not at all, and never over somebody's work."""

import copy
import glob
import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path, PurePath
from typing import IO
from urllib.parse import quote, unquote_to_bytes

import platformdirs

#: Of saved models, galleries and indexes.
FORMAT_VERSION = 4

_SUFFIX = ".partial"
_TOKEN_BYTES = 4
# So many characters of a name leave room for more, within the usual 255 bytes.
_STEM, _LONGEST_STEM_BYTES = 56, 240
_RECORD = ".skface-outputs"


@contextmanager
def atomic_write(
    path: Path, *, private: bool = True, keeps_permissions: bool = False
) -> Iterator[IO[bytes]]:
    """Yield a file that then replaces ``path``.

    Only its owner can read a ``private`` file. On Windows it has its folder's
    permissions instead.
    """
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist.")
    if path.exists() and not path.is_file():
        raise FileExistsError(f"Cannot write {path}: it is a folder or a device.")
    draft = path.with_name(
        f".{path.name[:_STEM]}.{secrets.token_hex(_TOKEN_BYTES)}{_SUFFIX}"
    )
    opener = partial(os.open, mode=0o600 if private else 0o666)
    try:
        with _naming(path, draft):
            with open(draft, "x+b", opener=opener) as file:
                if keeps_permissions:
                    _copy_permissions(path, file.fileno())
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(path: Path, descriptor: int) -> None:
    if path.exists() and hasattr(os, "fchown"):
        stat = path.stat()
        with suppress(PermissionError):  # Only root can give a file away.
            os.fchown(descriptor, stat.st_uid, stat.st_gid)
        os.fchmod(descriptor, stat.st_mode)


def data_folder(given: str | os.PathLike[str] | None = None) -> Path:
    """Return where downloads are kept: as given, in $SKFACE_DATA, or in the cache."""
    if folder := given or os.environ.get("SKFACE_DATA"):
        return absolute_path(Path(folder).expanduser())
    return cache_folder()


def cache_folder() -> Path:
    """Return the folder that the operating system sets aside for skface's cache."""
    return platformdirs.user_cache_path("skface")


def absolute_path(path: str | os.PathLike[str]) -> Path:
    """Return a path that needs neither the working folder nor one that ".." leaves.

    Symbolic links after the last ".." keep their own names.
    """
    path = Path(path).absolute()
    if ".." not in path.parts:
        return path
    end = len(path.parts) - path.parts[::-1].index("..")
    return Path(*path.parts[:end]).resolve().joinpath(*path.parts[end:])


def relative_path(path: str, folder: str | os.PathLike[str]) -> str:
    """Return a path from a folder, with forward slashes; across drives, in full."""
    with suppress(ValueError):
        path = os.path.relpath(path, folder)
    return path.replace(os.sep, "/")


def relative_names(paths: Iterable[PurePath]) -> dict[PurePath, str]:
    """Name absolute paths from the folder that holds them all, one for each drive."""
    drives: dict[str, list[PurePath]] = {}
    for path in paths:
        drives.setdefault(path.anchor.lower(), []).append(path)
    names: dict[PurePath, str] = {}
    for group in drives.values():
        first, last = min(p.parent for p in group), max(p.parent for p in group)
        root = next(p for p in (first, *first.parents) if last.is_relative_to(p))
        names |= {path: path.relative_to(root).as_posix() for path in group}
    return names


def file_uri(path: PurePath) -> str:
    """Return SQLite's URI for an absolute path. It takes no host, even for a share."""
    text = path.as_posix()
    return "file://" + quote(os.fsencode(text if text[0] == "/" else f"/{text}"), "/:")


def remove_partial_writes(path: Path) -> None:
    """Delete what killed writers of ``path`` left. No other may be at work."""
    path = path.resolve()
    token = "??" * _TOKEN_BYTES
    for draft in path.parent.glob(
        f".{glob.escape(path.name[:_STEM])}.{token}{_SUFFIX}"
    ):
        draft.unlink()


@contextmanager
def _naming(path: Path, draft: Path | None = None) -> Iterator[None]:
    """Name ``path`` in errors that name no file, as a full disk's, or its draft."""
    try:
        yield
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None


def written_files(folder: Path) -> set[Path]:
    """Return the files that any job has written into a folder."""
    return {folder / _name(entry) for entry in _entries(folder)}


def _entries(folder: Path) -> set[str]:
    record = folder / _RECORD
    return set(record.read_text("ascii", "replace").split() if record.is_file() else ())


def _name(entry: str) -> str:
    return os.fsdecode(unquote_to_bytes(entry.partition(":")[2]))


class Outputs:
    """The files that one job writes into a folder.

    A file is replaced only if an earlier run of the same job wrote it, nobody has
    changed it since, and it is not an input. To tell, the folder keeps a checksum of
    each file with its job, in ``.skface-outputs``.

    Parameters
    ----------
    folder : path-like
        It is made when the first file is written.
    job : iterable
        What two runs of one job have in common, such as the command and its data.
        A ``Path`` counts by where it leads, and anything else by its text.
    inputs : iterable of path-like, default=()
        Files that the job reads.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     Outputs(folder, ["count", "monday"]).write("total.txt", b"3")
    ...     Outputs(folder, ["count", "friday"]).check("total.txt")
    Traceback (most recent call last):
    FileExistsError: ...total.txt would be lost...
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        job: Iterable[object],
        inputs: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        self.folder = Path(folder)
        self._job = [str(p.resolve() if isinstance(p, Path) else p) for p in job]
        self._inputs = {os.path.realpath(path) for path in inputs}
        self._record = self.folder / _RECORD
        self._entries = _entries(self.folder)
        self._written: set[str] = set()

    def check(self, *names: str) -> None:
        """Raise unless all these files may be written; best called before long work."""
        for name in names:
            path = self.folder / name
            if not path.parent.resolve().is_relative_to(self.folder.resolve()):
                raise ValueError(f"{path} is outside the folder {self.folder}.")
            if os.path.realpath(path) in self._inputs:
                raise FileExistsError(f"{path} is an input. Write somewhere else.")
            if os.path.lexists(path) and not self._is_own(name):
                raise FileExistsError(
                    f"{path} would be lost: it is from another job, or has been "
                    "edited. Write somewhere else, or remove it."
                )

    def write_for(self, source: object, name: str, content: bytes) -> None:
        """Write a private file that is made from one source, such as a photo.

        It replaces only what came from that source. If its name is taken, or too long,
        it gets another.
        """
        job = copy.copy(self)
        job._job = [*self._job, str(source)]
        stem, dot, suffix = name.rpartition(".")
        while len(os.fsencode(stem.rpartition("/")[2])) > _LONGEST_STEM_BYTES:
            stem = stem[:-1]
        for n in count(1):
            free = f"{stem}{f' ({n})' if n > 1 else ''}{dot}{suffix}"
            if not os.path.lexists(self.folder / free) or job._is_own(free):
                return job.write(free, content, private=True)

    def write(self, name: str, content: bytes, *, private: bool = False) -> None:
        """Write a file, for its owner alone if it is ``private``, as faces are."""
        with self.writing(name) as path, atomic_write(path, private=private) as file:
            file.write(content)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield the path of a file that the caller writes, with ``atomic_write``."""
        self.check(name)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path
        self._written.add(name)
        if (entry := self._entry(name)) not in self._entries:
            self._entries.add(entry)
            with _naming(self._record), self._record.open("a") as record:
                record.write(f"\n{entry}")

    def remove_stale(self) -> None:
        """Delete what earlier runs of this job wrote, and this run has not."""
        for name in set(map(_name, self._entries)) - self._written:
            path = self.folder / name
            if os.path.realpath(path) not in self._inputs and self._is_own(name):
                path.unlink()

    def _is_own(self, name: str) -> bool:
        path = self.folder / name
        is_plain_file = path.is_file() and not path.is_symlink()
        return is_plain_file and self._entry(name) in self._entries

    def _entry(self, name: str) -> str:
        """Return the record's line for a file as it is now, if this job wrote it."""
        with (self.folder / name).open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        checksum = hashlib.sha256(ascii([self._job, name, content]).encode())
        return f"{checksum.hexdigest()}:{quote(os.fsencode(name))}"
