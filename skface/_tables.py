"""Read CSV files as spreadsheets save them, and write ones they open safely."""

import csv
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote_to_bytes

#: Larger tables are refused before they are read.
MAX_BYTES = 4 * 2**30

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 50
_LONGEST_HEADER = 100_000  # The csv module refuses a cell that is much longer.
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_ENCODED = "file:"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class Header(NamedTuple):
    """A header's line number, its separator, and its names as by ``column_key``."""

    line: int
    separator: str
    names: list[str]

    def others(self, known: Sequence[str]) -> list[str]:
        """Return the other columns, less those with no name or a repeated one."""
        named = [name for name in self.names if name and name not in known]
        return [name for name in named if named.count(name) == 1]


def text_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a UTF-8 file."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GiB.")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from file
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'.") from None


def column_key(name: str) -> str:
    """Spell a column's name in lower case, with ``_`` for spaces and hyphens."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def find_header(path: Path, required: Sequence[str]) -> Header | None:
    """Return the first line that has these columns, if it is near the top."""
    for line, text in enumerate(islice(text_lines(path), _MOST_TITLE_LINES), 1):
        for separator in _SEPARATORS:
            [cells] = _split([text[:_LONGEST_HEADER]], separator)
            names = [column_key(cell) for cell in cells]
            if set(required) <= set(names):
                return Header(line, separator, names)
    return None


def read_header(path: Path, required: Sequence[str]) -> Header:
    """Return the header that has these columns, or raise."""
    if header := find_header(path, required):
        return header
    raise ValueError(
        f"{path} has no header row with the columns {', '.join(required)}."
    )


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's line number and its cells in the order asked for.

    Title lines, empty rows and other columns are passed over. A missing optional
    cell is empty.
    """
    start, separator, names = read_header(path, required)
    wanted = [*required, *optional]
    reader = _split(islice(text_lines(path), start, None), separator)
    try:
        if twice := [name for name in wanted if names.count(name) > 1]:
            raise ValueError(f"the column {twice[0]} appears twice.")
        # A missing column is read from an empty cell after the last.
        columns = [names.index(n) if n in names else len(names) for n in wanted]
        for row in reader:
            if not (text := "".join(row).strip()):
                continue
            if "".join(row[len(names) :]).strip():
                raise ValueError(
                    f"{len(row)} cells under {len(names)} columns. Quote any cell "
                    f"that contains {separator!r}."
                )
            row += [""] * (len(names) + 1 - len(row))
            cells = [row[column].strip() for column in columns]
            if separator == "," and "," in text:
                _refuse_thousands(cells)
            if not all(cells[: len(required)]):
                raise ValueError(f"{required[cells.index('')]} is empty.")
            yield start + reader.line_num, cells
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}, line {start + reader.line_num}: {error}") from None


def _split(lines: Iterable[str], separator: str) -> Any:
    """Return a ``csv.reader`` of the lines."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _refuse_thousands(cells: list[str]) -> None:
    if found := list(filter(_THOUSANDS.fullmatch, cells)):
        raise ValueError(
            f"the comma in {found[0]!r} could mark thousands or decimals. "
            "Use a decimal point, and no thousands mark."
        )


def image_path(table: Path, cell: str, must_exist: bool = True) -> Path:
    """Return the image that a cell names, relative to its table."""
    if cell.startswith(_ENCODED):
        image = table.parent / os.fsdecode(
            unquote_to_bytes(cell.removeprefix(_ENCODED))
        )
    else:
        # macOS and other systems encode the accents in a file's name differently.
        forms = [cell, *(unicodedata.normalize(f, cell) for f in ("NFC", "NFD"))]
        paths = [table.parent / f.replace("\\", "/") for f in dict.fromkeys(forms)]
        image = next(filter(os.path.exists, paths), paths[0])
    if must_exist and not image.is_file():
        raise FileNotFoundError(f"{image}: no such image file.")
    return image


def path_cell(path: str) -> str:
    """Return the cell for a path with forward slashes, which :func:`image_path` reads.

    One that a table would change, such as with a line break, is written as in a URL.
    """
    is_plain = path.isprintable() and path == path.strip() and "\\" not in path
    if is_plain and not (path.startswith(_ENCODED) or _THOUSANDS.fullmatch(path)):
        return protect(path)
    return _ENCODED + quote(os.fsencode(path))


@contextmanager
def errors_in(place: Path | str) -> Iterator[None]:
    """Put a file, or a place in one, before the message of an error."""
    try:
        yield
    except FileNotFoundError as error:
        raise FileNotFoundError(f"{place}: {error}") from None
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def at_line(path: Path, line: int) -> AbstractContextManager[None]:
    """Put the file and the line before the message of an error."""
    return errors_in(f"{path}, line {line}")


def parse_number(cell: str) -> float:
    """Read a number with a decimal point or a decimal comma."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise ValueError(f"{cell!r} is not a number.") from None


def protect(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unprotect(cell: str) -> str:
    """Undo :func:`protect`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
