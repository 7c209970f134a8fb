"""Read plain lists of trials: two names and a label, which comes first or last."""

import re
from collections.abc import Iterator
from pathlib import Path

from ._tables import at_line, parse_number, text_lines

_WORDS = dict.fromkeys(["true", "yes", "y", "same", "target"], "1")
_WORDS |= dict.fromkeys(["false", "no", "n", "different", "nontarget"], "0")


def read_label(cell: str) -> bool | None:
    """Return whether a cell says "one person", or None if it is no label."""
    try:
        number = parse_number(_WORDS.get(cell.lower(), cell))
    except ValueError:
        return None
    return {1.0: True, 0.0: False, -1.0: False}.get(number)


def split_fields(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the fields of each line that is not empty or a comment."""
    for line, text in enumerate(map(str.strip, text_lines(path)), 1):
        # Spaces part the fields only where no stronger mark gives three.
        splits = (re.split(mark, text) for mark in ("\t", ";", ","))
        fields = next((f for f in splits if len(f) == 3), text.split())
        if any(fields := [f.strip().strip('"') for f in fields]) and text[0] != "#":
            yield line, fields


def is_trial_list(path: Path) -> bool:
    """Say whether a file starts as :func:`read_trial_list` needs."""
    _, fields = next(split_fields(path), (0, []))
    return len(fields) == 3 and {read_label(fields[0]), read_label(fields[2])} != {None}


def read_trial_list(path: Path) -> Iterator[tuple[int, str, str, bool]]:
    """Yield each line's number, its two names, and whether they are of one person."""
    lines = list(split_fields(path))
    n_first, n_last = (
        sum(read_label(fields[i]) is not None for _, fields in lines) for i in (0, -1)
    )
    for line, fields in lines:
        label, *names = fields if n_first > n_last else [fields[-1], *fields[:-1]]
        with at_line(path, line):
            if len(names) != 2 or (same := read_label(label)) is None:
                raise ValueError("a trial is two names and a label, such as 1 or 0.")
        yield line, names[0], names[1], same
