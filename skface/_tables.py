"""Read CSV files as spreadsheets save them, and write ones they open safely."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

#: Larger tables are refused before they are read.
MAX_BYTES = 4 * 2**30

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 50
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def text_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a UTF-8 file."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GiB.")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from file
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'.") from None


def find_header(path: Path, required: Sequence[str]) -> tuple[int, str] | None:
    """Return the number of the line with these columns, and its separator."""
    for number, line in enumerate(islice(text_lines(path), _MOST_TITLE_LINES), 1):
        for separator in _SEPARATORS:
            if set(required) <= set(_column_names(line, separator)):
                return number, separator
    return None


def column_names(path: Path, required: Sequence[str]) -> list[str]:
    """Return the names in the header that has these columns, in lower case."""
    number, separator = _require_header(path, required)
    return _column_names(next(islice(text_lines(path), number - 1, None)), separator)


def _require_header(path: Path, required: Sequence[str]) -> tuple[int, str]:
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
    number, separator = _require_header(path, required)
    lines = islice(text_lines(path), number - 1, None)
    names = _column_names(next(lines), separator)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        if twice := [name for name in (*required, *optional) if names.count(name) > 1]:
            raise ValueError(f"the column {twice[0]} appears twice.")
        # A missing column is read from an empty cell after the last.
        columns = [[*names, name].index(name) for name in (*required, *optional)]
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
            may_mislead = separator == "," and "," in text
            if may_mislead and (found := list(filter(_THOUSANDS.fullmatch, cells))):
                raise ValueError(
                    f"the comma in {found[0]!r} could mark thousands or decimals. "
                    "Use a decimal point, and no thousands mark."
                )
            if not all(cells[: len(required)]):
                raise ValueError(f"{required[cells.index('')]} is empty.")
            yield number + reader.line_num, cells
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}, line {number + reader.line_num}: {error}") from None


def _column_names(line: str, separator: str) -> list[str]:
    [cells] = csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)
    return [re.sub(r"[\s_-]+", "_", cell.strip().lower()) for cell in cells]


@contextmanager
def at_line(path: Path, line: int) -> Iterator[None]:
    """Put the file and the line before the message of an error."""
    try:
        yield
    except (ValueError, FileNotFoundError) as error:
        raise type(error)(f"{path}, line {line}: {error}") from None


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
