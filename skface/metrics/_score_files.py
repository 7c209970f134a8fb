"""Read and write score files in Bob's formats, and read Kaldi's."""

import csv
import gzip
import io
import math
import os
import shutil
import tarfile
import tempfile
import zlib
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .._files import atomic_write
from .._names import check_spelling, clean_name
from .._parallel import slices
from .._tables import (
    MAX_BYTES,
    errors_in,
    find_header,
    parse_number,
    protect,
    read_table,
    text_lines,
    unprotect,
)
from .._trial_lists import read_label, read_trial_list, split_fields
from ._rates import check_trials
from ._trials import Trials

_COLUMNS = ("probe_template_id", "probe_subject_id", "bio_ref_subject_id", "score")
_ATTRIBUTE = "probe_"
_KALDI_LABELS = "target", "nontarget"
_ROWS_PER_WRITE = 2**16

#: Where the subject, claim, score and probe stand in a file without a header.
_LAYOUTS = {4: (1, 0, 3, 2), 5: (2, 0, 4, 3)}

#: Each line's number, and its subject, claim, score, probe and attributes.
Rows = Iterator[tuple[int, list[str]]]


def load_scores(
    path: str | os.PathLike[str], trials: str | os.PathLike[str] | None = None
) -> Trials:
    """Read a score file in any of Bob's four formats, or a tar archive of one.

    They are CSV with the columns ``probe_template_id``, ``probe_subject_id``,
    ``bio_ref_subject_id`` and ``score``; and, parted by spaces and with no header,
    ``claimed_id real_id probe score``, ``claimed_id model real_id probe score``, or
    a label (1, and 0 or -1) and a score. A CSV's other columns that start with
    ``probe_`` become attributes: ``probe_gender`` is ``gender``.

    The score ``nan`` or ``None`` marks a probe that the system failed on. As with a
    photo that has no face, its genuine trial is a false rejection, and it makes no
    impostor trial.

    Parameters
    ----------
    path : path-like
        The file.
    trials : path-like, optional
        A trial list as Kaldi's, whose lines have two names and ``target`` or
        ``nontarget``; or a label of 1 or 0, first or last. The lines of ``path`` then
        have the two names and a score, and the result is in the list's order.

    Returns
    -------
    trials : Trials
        The trials, in the file's order. Its ``failed`` names the failed probes.
    """
    path = Path(path)
    with tempfile.TemporaryDirectory() as folder:
        try:
            text = _extract(path, Path(folder)) if tarfile.is_tarfile(path) else path
        except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{path} is damaged: {error}.") from None
        try:
            rows = _rows(text) if trials is None else (_listed(text, Path(trials)), [])
            return _read(text, *rows)
        except ValueError as error:
            raise ValueError(str(error).replace(str(text), str(path))) from None


def _extract(archive: Path, folder: Path) -> Path:
    """Copy out an archive's one file, passing over hidden ones such as macOS adds."""
    with tarfile.open(archive) as tar, (folder / "scores").open("wb") as copy:
        files = [m for m in tar if m.isfile() and Path(m.name).name[:1] != "."]
        if len(files) != 1 or files[0].size > MAX_BYTES:
            raise ValueError(
                f"{archive} must hold one score file, of at most {MAX_BYTES >> 30} "
                f"GiB; it has {len(files)}."
            )
        shutil.copyfileobj(tar.extractfile(files[0]), copy)  # type: ignore[arg-type]
    return folder / "scores"


class _People(dict[str, int]):
    """Number people as they appear, one number for all spellings of a name."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._spellings: dict[str, str] = {}

    def __missing__(self, cell: str) -> int:
        name = clean_name(unprotect(cell))
        if cell and not name:
            raise ValueError(f"the name {cell!r} is empty.")
        check_spelling(name, self._spellings)
        self[cell] = self.numbers.setdefault(name, len(self.numbers))
        return self[cell]


def _read(path: Path, rows: Rows, extras: list[str]) -> Trials:
    people = _People()
    probes: dict[tuple[str, ...], int] = {}
    failed: dict[str, None] = {}
    codes, scores = array("i"), array("d")
    for line, (subject, claim, cell, *probe) in rows:
        try:  # Not at_line, which costs too much for millions of rows.
            score = math.nan if cell == "None" else parse_number(cell)
            who, whom = people[subject], people[claim]
            if score == math.inf:
                raise ValueError(f"the score is {cell}.")
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
        number = probes.setdefault(tuple(probe), len(probes))
        if not score > -math.inf:
            failed[unprotect(probe[0]) or f"line {line}"] = None
            if math.isnan(score) and who != whom:
                continue
            score = -math.inf
        scores.append(score)
        codes.extend((number, who, whom))

    probe_codes, subjects, claims = np.array(codes).reshape(-1, 3).T
    with errors_in(path):
        y_true, y_score = check_trials(subjects == claims, scores)
    names, *columns = np.array([[*map(unprotect, probe)] for probe in probes]).T
    return Trials(
        y_true,
        y_score,
        probe_codes,
        subjects,
        claims,
        probes=names,
        people=np.array([] if "" in people else list(people.numbers), dtype=str),
        attributes={
            name.removeprefix(_ATTRIBUTE): np.array([*map(clean_name, column)])
            for name, column in zip(extras, columns, strict=True)
        },
        failed=tuple(failed),
    )


def _rows(path: Path) -> tuple[Rows, list[str]]:
    """Return the rows, and the columns that their attributes come from."""
    required = _COLUMNS[1:]
    header = find_header(path, required)
    if header is None:
        return _plain_rows(path), []
    probe = _COLUMNS[0] if _COLUMNS[0] in header.names else "probe_key"
    others = [name for name in header.names if name not in (*required, probe)]
    extras = [name for name in others if name.startswith(_ATTRIBUTE)]
    return read_table(path, required, (probe, *extras)), extras


def _plain_rows(path: Path) -> Rows:
    width = None
    for line, text in enumerate(text_lines(path), 1):
        cells = text.split()
        if not cells or cells[0].startswith("#"):
            continue
        width = width or len(cells)
        if len(cells) != width or width not in (2, *_LAYOUTS):
            raise ValueError(
                f"{path}, line {line}: {len(cells)} fields. Every line needs the same "
                "2, 4 or 5, parted by spaces, or the file needs the header "
                f"{','.join(_COLUMNS)}. Kaldi's scores need their list of trials too."
            )
        if width == 4 and cells[3].lower() in _KALDI_LABELS:
            yield line, _nameless(read_label(cells[3]), cells[2])
        elif width in _LAYOUTS:
            yield line, [cells[i] for i in _LAYOUTS[width]]
        else:
            label, score = cells[::-1] if cells[1].lower() in _KALDI_LABELS else cells
            if (is_genuine := read_label(label)) is None:
                raise ValueError(
                    f"{path}, line {line}: the label is {label!r}, not 1, 0 or -1."
                )
            yield line, _nameless(is_genuine, score)


def _listed(path: Path, trials: Path) -> Rows:
    """Yield the score of each trial in a list."""
    scores = {}
    for line, fields in split_fields(path):
        if len(fields) != 3:
            raise ValueError(f"{path}, line {line}: give two names and a score.")
        scores[fields[0], fields[1]] = line, fields[2]
    for line, first, second, is_genuine in read_trial_list(trials):
        if (found := scores.get((first, second))) is None:
            raise ValueError(f"{path} has no score for line {line} of {trials}.")
        yield found[0], _nameless(is_genuine, found[1])


def _nameless(is_genuine: bool | None, score: str) -> list[str]:
    """Return a row in which a nameless client is claimed, by them or somebody else."""
    return ["" if is_genuine else "impostor", "", score, ""]


def save_scores(trials: Trials, path: str | os.PathLike[str]) -> None:
    """Write trials as Bob's CSV, with every digit of the scores.

    A name that a spreadsheet would take for a formula gets a leading apostrophe,
    which :func:`load_scores` removes.

    Parameters
    ----------
    trials : Trials
        They must have identities. An attribute ``sex`` goes in ``probe_sex``.
    path : path-like
        The file to write.
    """
    if not len(trials.people):
        raise ValueError("These trials have no identities, which the CSV format needs.")
    extras = {_ATTRIBUTE + name: cells for name, cells in trials.attributes.items()}
    extras = {name: cells for name, cells in extras.items() if name not in _COLUMNS}
    probes, people, *attributes = (
        np.array([protect(cell) for cell in cells.tolist()], dtype=object)
        for cells in (trials.probes, trials.people, *extras.values())
    )
    with atomic_write(Path(path), private=False) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow([*_COLUMNS, *extras])
        for part in slices(len(trials.y_score), _ROWS_PER_WRITE):
            rows = trials.select(part)
            names = probes[rows.probe], people[rows.subject], people[rows.claim]
            others = (cells[rows.probe] for cells in attributes)
            writer.writerows(zip(*names, rows.y_score.tolist(), *others, strict=True))
        text.detach()
