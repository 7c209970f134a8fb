"""The one rule for people's names, wherever they enter."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

# Invisible, but part of the spelling in Persian, the Indic scripts and Japanese.
_JOINERS = re.compile(r"[\u200c\u200d\u034f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
# Drawn as blanks, though Unicode does not count them as spaces.
_FILLERS = re.compile(r"[\u115f\u1160\u2800\u3164\uffa0]")
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
# The apostrophes and hyphens that editors put in place of the typed ones.
_AS_TYPED = str.maketrans("\u2018\u2019\u02bc\u2010\u2013\u2014", "'''---")


def clean_name(name: str) -> str:
    """Spell one name one way.

    Accents get one encoding, runs of spaces become one, and control and formatting
    characters go. Bytes of a file name that were not text are kept as escapes.
    """
    if not (name.isascii() and name.isprintable()):
        name = _FILLERS.sub(" ", name.encode(errors="backslashreplace").decode())
        name = _COLOUR_CODES.sub("", name)
        name = unicodedata.normalize("NFC", "".join(filter(_is_spelling, name)))
    return " ".join(name.split())


def _is_spelling(character: str) -> bool:
    is_control = unicodedata.category(character) in ("Cc", "Cf")
    return not is_control or character.isspace() or bool(_JOINERS.match(character))


def spelling(name: str) -> str:
    """Return what clean names that look alike have in common."""
    key = unicodedata.normalize("NFKC", _JOINERS.sub("", name)).casefold()
    return clean_name(key.translate(_AS_TYPED))


def check_spelling(name: str, spellings: dict[str, str]) -> None:
    """Add a clean name to those seen, refusing one that only looks like another."""
    if (known := spellings.setdefault(spelling(name), name)) != name:
        is_case = known.casefold() == name.casefold()
        how = "letter case" if is_case else "invisible or look-alike characters"
        raise ValueError(
            f"{name!r} and {known!r} differ only in {how}. Spell one person one way, "
            "and give two people different names."
        )


def clean_names(names: Iterable[object]) -> np.ndarray:
    """Return clean names as an array of str; refuse empty and look-alike ones."""
    given = [str(name) for name in names]
    cleaned = {name: clean_name(name) for name in dict.fromkeys(given)}
    spellings: dict[str, str] = {}
    for name, clean in cleaned.items():
        if not _JOINERS.sub("", clean).strip():
            raise ValueError(f"The name {name!r} is empty.")
        check_spelling(clean, spellings)
    return np.array([cleaned[name] for name in given], dtype=str)


def printable(text: str, keep: str = "") -> str:
    """Escape what a terminal would obey or hide, apart from characters in ``keep``."""
    return "".join(c if c in keep or _is_shown(c) else ascii(c)[1:-1] for c in text)


def _is_shown(character: str) -> bool:
    is_space = unicodedata.category(character) == "Zs"
    return character.isprintable() or is_space or bool(_JOINERS.match(character))
