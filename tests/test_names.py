import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skface._names import clean_name, clean_names, printable

texts = st.text(st.characters(exclude_categories=()))


@pytest.mark.parametrize(
    "name",
    [
        "Zoe\N{COMBINING DIAERESIS} B",
        "\x1b[32mZoë B\x1b[0m",
        " Zoë\N{NO-BREAK SPACE}\tB\n",
        "\ufeffZo\N{SOFT HYPHEN}ë B\N{ZERO WIDTH SPACE}",
        "\N{RIGHT-TO-LEFT OVERRIDE}Zoë\N{HANGUL FILLER}B\x07",
        "Zoe\N{ZERO WIDTH SPACE}\N{COMBINING DIAERESIS} B",
    ],
)
def test_one_name_has_one_spelling(name):
    assert clean_names([name, "Zoë B", 7]).tolist() == ["Zoë B", "Zoë B", "7"]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("O\N{RIGHT SINGLE QUOTATION MARK}Neil", "look-alike"),
        ("ada", "letter case"),
        ("A\N{ZERO WIDTH JOINER}da", "invisible"),
        ("\N{FULLWIDTH LATIN CAPITAL LETTER A}da", "look-alike"),
        (" \N{ZERO WIDTH SPACE}", "empty"),
    ],
)
def test_names_that_cannot_be_told_apart(other, cause):
    with pytest.raises(ValueError, match=cause):
        clean_names(["Ada", "O'Neil", other])


def test_what_spells_a_name_is_kept():
    names = ["علی\N{ZERO WIDTH NON-JOINER}رضا", "007", "7", "Zoe", "Zoë", "山田 太郎"]
    assert clean_names(names).tolist() == names
    assert list(map(printable, names)) == names
    assert clean_name("Zo\udceb") != clean_name("Zo\udce9")


@given(texts)
def test_cleaning_twice_changes_nothing(text):
    assert clean_name(clean_name(text)) == clean_name(text)
    clean_name(text).encode()


@given(texts)
def test_no_control_character_is_printed(text):
    categories = set(map(unicodedata.category, printable(text)))
    assert not categories & {"Cc", "Cs", "Zl", "Zp"}


def test_escapes():
    assert printable("\x1b[2Ja\u202e\n") == r"\x1b[2Ja\u202e\n"
    assert printable("a\r\nb", keep="\n") == "a\\r\nb"
