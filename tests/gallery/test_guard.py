"""Each rule of enrolment's guard, on faces whose scores are chosen."""

import numpy as np
import pytest

from skface import EmbeddingVerifier
from skface.detection import FaceRow, FaceTable
from skface.gallery._guard import AMBIGUOUS, MANY, UNRECOGNISABLE, Guard, unlike

POOR = FaceRow(0, "", None, quality=0).fault
UNLIKE, VERIFIER = unlike(), EmbeddingVerifier()


def face(letter, noise):
    """Two capitals score 0.8; a small letter scores 0.4 with its capital."""
    share = 0.8 if letter.isupper() else 0.2
    vector = np.zeros((1, 99))
    vector[0, [ord(letter.upper()) - 65, 26 + noise]] = share**0.5, (1 - share) ** 0.5
    return VERIFIER.prepare(vector)[0]


def choices(photos, enrolled=None, force=False, certain=0.7, named=0.7):
    """In a photo, a face that is followed by ! is the main one, and by ? too poor."""
    table = FaceTable()
    for i, photo in enumerate(photos.split()):
        for mark in photo:
            if mark.isalpha():
                row = FaceRow(i, mark, None, sample=face(mark, len(table)))
                row.is_main = sum(map(str.isalpha, photo)) == 1
                table.append(row)
            table[-1].is_main |= mark == "!"
            table[-1].quality *= mark != "?" or -1
    template = enrolled and face(enrolled, 70)
    guard = Guard(
        verifier=VERIFIER,
        strict=0.6,
        lenient=0.3,
        named=named,
        certain=certain,
        force=force,
        template=template,
    )
    return [reason or row.name for row, reason in guard.choose(table)]


@pytest.mark.parametrize(
    ("photos", "options", "expected"),
    [
        ("A", {}, ["A"]),
        ("A?", {}, [POOR]),
        ("AB", {}, [AMBIGUOUS]),
        ("AB!", {}, ["B"]),
        ("AAA", {}, ["A"]),
        ("AAB", {}, [AMBIGUOUS]),
        ("AA", {"certain": 0.9}, [AMBIGUOUS]),
        ("A", {"named": 1.1}, [UNRECOGNISABLE]),
        ("A B!A CA", {}, ["A", "A", "A"]),
        ("AB AB", {}, [AMBIGUOUS] * 2),
        ("A A a", {}, ["A", "A", "a"]),
        ("A A A?", {}, ["A", "A", POOR]),
        ("A A B", {}, ["A", "A", UNLIKE]),
        ("A A B?", {}, ["A", "A", POOR]),
        ("A A B", {"force": True}, ["A", "A", "B"]),
        ("A A B B", {}, [UNLIKE] * 4),
        ("A B C D", {"force": True}, [*"ABCD"]),
        ("A B C D E", {"force": True}, [MANY] * 5),
        ("A A B C D", {"force": True}, [*"AABCD"]),
        ("A a B", {"enrolled": "A"}, ["A", UNLIKE, UNLIKE]),
        ("B", {"enrolled": "A"}, [UNLIKE]),
        ("B!A", {"enrolled": "A"}, ["A"]),
    ],
)
def test_rules(photos, options, expected):
    assert choices(photos, **options) == expected
