"""Tell from a photo's relative path who is in it."""

import re
from collections.abc import Sequence

from .._options import option
from .._validation import listing

_DATE = re.compile(r"(19|20)\d\d([01]\d[0-3]\d)?([-_. ].*)?")
_OWN_FOLDER = "([^/]+)/[^/]+$"
#: For subject01.happy, Ada_Lovelace_0001.jpg and i000qa-fn.jpg.
_FILE_NAMES = ("^([^._-]+)", "^(.+?)[ _(-]+[0-9]+[).]", "^([A-Za-z]*[0-9]+)")


def people_by_pattern(
    paths: Sequence[str], pattern: str | re.Pattern[str]
) -> list[str]:
    """Return the pattern's group in each path, refusing paths that it misses."""
    try:
        regex = re.compile(pattern)
    except re.error as error:
        raise ValueError(
            f"{option('pattern', pattern)} is not valid: {error}."
        ) from None
    if regex.groups != 1:
        raise ValueError(
            f"{option('pattern', regex.pattern)} has {regex.groups} groups in "
            "parentheses; it "
            "needs one, around the person's name."
        )
    people = _search(regex, paths)
    if missed := [path for path, name in zip(paths, people, strict=True) if not name]:
        raise ValueError(
            f"{option('pattern', regex.pattern)} finds no name in {listing(missed, 5)}."
        )
    return people


def people_by_folder(paths: Sequence[str]) -> list[str]:
    """Return each path's folder, refusing a layout that could be read otherwise."""
    depths = {path.count("/") for path in paths}
    if depths == {0}:
        raise ValueError(
            "it has no subfolders, and needs one per person, or a pattern for the "
            f"file names.{_readings(paths, _FILE_NAMES)}"
        )
    if loose := [path for path in paths if "/" not in path]:
        raise ValueError(
            "it needs one subfolder per person, and these photos are in none: "
            f"{listing(loose)}."
        )
    if depths != {1}:
        levels = [f"^{'[^/]+/' * level}([^/]+)/" for level in range(min(depths))]
        deepest = max(paths, key=lambda path: path.count("/"))
        raise ValueError(
            f"more than one folder in {deepest} could name the person."
            f"{_readings(paths, [*levels, _OWN_FOLDER])}"
        )
    people = [path.partition("/")[0] for path in paths]
    folders = set(people)
    if 2 * sum(bool(_DATE.fullmatch(name)) for name in folders) >= len(folders):
        raise ValueError(
            "its subfolders look like dates. If all the photos are of one person, "
            f"give their name.{_readings(paths, ['^([^/]+)/'])}"
        )
    return people


def _search(pattern: str | re.Pattern[str], paths: Sequence[str]) -> list[str]:
    matches = (re.search(pattern, path) for path in paths)
    return [(match and match[1]) or "" for match in matches]


def _readings(paths: Sequence[str], patterns: Sequence[str]) -> str:
    """Give a line to each pattern that names every photo in a way of its own."""
    lines: dict[tuple[str, ...], str] = {}
    for pattern in patterns:
        people = tuple(_search(pattern, paths))
        if all(people):
            names = listing(dict.fromkeys(people), 3)
            line = f"\n  {option('pattern', pattern)} gives the people {names}"
            lines.setdefault(people, line)
    return "".join(lines.values())
