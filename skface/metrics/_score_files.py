"""Read and write score files in Bob's formats."""

import csv
import os
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from .._parallel import slices
from .._tables import (
    find_header,
    parse_number,
    protect,
    read_table,
    text_lines,
    unprotect,
)
from ._rates import check_trials
from ._trials import Trials

_COLUMNS = ("probe_template_id", "probe_subject_id", "bio_ref_subject_id", "score")

#: Where the subject, claim, score and probe stand in a file without a header.
_LAYOUTS = {4: (1, 0, 3, 2), 5: (2, 0, 4, 3)}


def load_scores(path: str | os.PathLike[str]) -> Trials:
    """Read a score file in any of Bob's four formats.

    They are CSV with the columns ``probe_template_id``, ``probe_subject_id``,
    ``bio_ref_subject_id`` and ``score``; and, parted by spaces and with no header,
    ``claimed_id real_id probe score``, ``claimed_id model real_id probe score``, or
    a label (1 or -1) and a score.

    Parameters
    ----------
    path : path-like
        The file.

    Returns
    -------
    trials : Trials
        One for each row, in the file's order.
    """
    path = Path(path)
    if find_header(path, _COLUMNS[1:]):
        rows = read_table(path, _COLUMNS[1:], _COLUMNS[:1])
    else:
        rows = _plain_rows(path)
    people: dict[str, int] = defaultdict(count().__next__)
    probes: dict[str, int] = defaultdict(count().__next__)
    codes, scores = array("i"), array("d")
    for line, (subject, claim, cell, probe) in rows:
        try:
            score = parse_number(cell)
            if not score < np.inf:
                raise ValueError(f"the score is {cell}.")
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
        scores.append(score)
        codes.extend((probes[probe], people[subject], people[claim]))

    probe_codes, subjects, claims = np.array(codes).reshape(-1, 3).T
    try:
        y_true, y_score = check_trials(subjects == claims, scores)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    probe_names = np.array([unprotect(name) for name in probes])
    names = np.array([] if "" in people else [*map(unprotect, people)], dtype=str)
    return Trials(y_true, y_score, probe_codes, subjects, claims, probe_names, names)


def _plain_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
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
                f"{','.join(_COLUMNS)}."
            )
        if width in _LAYOUTS:
            yield line, [cells[i] for i in _LAYOUTS[width]]
        elif (label := cells[0].lstrip("+")) in ("1", "-1"):
            # The nameless client is claimed by themselves, or by somebody else.
            yield line, ["" if label == "1" else "-1", "", cells[1], ""]
        else:
            raise ValueError(f"{path}, line {line}: the label must be 1 or -1.")


def save_scores(trials: Trials, path: str | os.PathLike[str]) -> None:
    """Write trials as Bob's CSV, with every digit of the scores.

    A name that a spreadsheet would take for a formula gets a leading apostrophe,
    which :func:`load_scores` removes.

    Parameters
    ----------
    trials : Trials
        They must have identities.
    path : path-like
        The file to write.
    """
    if not len(trials.people):
        raise ValueError("These trials have no identities, which the CSV format needs.")
    probes, people = (
        np.array([protect(name) for name in names.tolist()], dtype=object)
        for names in (trials.probes, trials.people)
    )
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for part in slices(len(trials.y_score), 2**16):
            rows = trials.select(part)
            names = probes[rows.probe], people[rows.subject], people[rows.claim]
            writer.writerows(zip(*names, rows.y_score.tolist(), strict=True))
