import re
import shutil

import pytest

from skface.datasets import find_photos, load_face, load_folder, load_people

PGM = b"P5 40 10 255 " + bytes(400)


@pytest.fixture
def tree(tmp_path):
    """Write a photo at each relative path."""

    def write(paths):
        for path in paths.split():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(PGM)
        return tmp_path

    return write


def readings(root):
    """Follow each pattern that the refusal shows."""
    with pytest.raises(ValueError, match="pattern=") as refusal:
        load_folder(root)
    patterns = re.findall("pattern='(.*?)' gives", str(refusal.value))
    return [" ".join(load_folder(root, pattern)[1]) for pattern in patterns]


@pytest.mark.parametrize(
    ("paths", "people"),
    [
        ("g/a/1.pgm g/b/1.pgm h/c/1.pgm", ["g g h", "a b c"]),
        ("Ada/2023/1.pgm Bob/1.pgm", ["Ada Bob", "2023 Bob"]),
        ("a/b/c/1.pgm", ["a", "b", "c"]),
        ("2023/1.pgm 2024-05-01/1.pgm x/1.pgm", ["2023 2024-05-01 x"]),
        ("s01.happy s01.sad s02.glasses", ["s01 s01 s02"]),
        ("i0qa-fn.jpg i0qb-fn.jpg i1ra-mg.jpg", ["i0qa i0qb i1ra", "i0 i0 i1"]),
        ("A_B_01.jpg A_C_01.jpg", ["A A", "A_B A_C"]),
    ],
)
def test_an_ambiguous_layout_is_refused_with_each_reading(tree, paths, people):
    assert readings(tree(paths)) == people


def test_numbers_are_names(tree):
    root = tree("001/1.pgm 1999/1.pgm 2023001/1.pgm")
    assert load_folder(root)[1].tolist() == ["001", "1999", "2023001"]


def test_one_persons_years_are_not_people(tree):
    ada = tree("Ada/2023/1.pgm Ada/2024/1.pgm") / "Ada"
    with pytest.raises(ValueError, match=r"look like dates.*give their name"):
        load_people([ada])
    assert load_people([ada], "Ada")[1].tolist() == ["Ada"] * 2


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(", "not valid"),
        ("a", "0 groups"),
        ("(a)(_)", "2 groups"),
        ("(a)_", r"no name in b_1\.pgm"),
        ("(a?)_", r"no name in b_1\.pgm"),
    ],
)
def test_bad_patterns(tree, pattern, cause):
    with pytest.raises(ValueError, match=cause):
        load_folder(tree("a_1.pgm b_1.pgm"), pattern)


def test_a_pattern_serves_files_and_folders(tree):
    root = tree("new/a_1.pgm new/b_1.pgm c_1.pgm")
    _, y = load_people([root / "new", root / "c_1.pgm"], pattern="^(.)_")
    assert y.tolist() == list("abc")


def test_one_rule_for_names(tree):
    root = tree("x/Zoë/1.pgm y/Zoe\N{COMBINING DIAERESIS}\u200b/1.pgm z/zoë/1.pgm")
    assert set(load_people([root / "x", *(root / "y").iterdir()])[1]) == {"Zoë"}
    with pytest.raises(ValueError, match="letter case"):
        load_folder(root, "/(.*)/")


def test_links_keep_their_own_names(tree, monkeypatch):
    root = tree("store/0001/1.pgm people/Bob/1.pgm")
    (root / "people/Ada").symlink_to(root / "store/0001")
    assert load_folder(root / "people")[1].tolist() == ["Ada", "Bob"]
    assert load_people([root / "people/Ada"])[1].tolist() == ["Ada"]
    monkeypatch.chdir(root / "people/Bob")
    assert load_people(["."])[1].tolist() == ["Bob"]

    (root / "people/Bob/all").symlink_to(root / "people")
    with pytest.raises(ValueError, match=r"all is a link to .*people"):
        load_folder(root / "people")
    shutil.rmtree(root / "store")
    with pytest.raises(FileNotFoundError, match="Ada is a broken link"):
        load_folder(root / "people")


def test_photos_go_by_content_and_other_files_are_counted(tree, caplog):
    root = tree("a/1.happy a/2.txt a/3 a/4.pgm a/.hidden")
    (root / "a/4.POS").write_text("1 2 30 4")
    (root / "a/9.pos").write_text("1 2 30 4")
    (root / "a/5.glasses").write_bytes(bytes(99))
    (root / "a/\x1b[2J").write_text("Notes")
    X, _ = load_folder(root)
    assert [face.image.name for face in X] == ["1.happy", "2.txt", "3", "4.pgm"]
    assert X[3].has_eyes
    assert {p.name for p in find_photos(root)[1]} == {"9.pos", "5.glasses", "\x1b[2J"}
    assert "passed over 3 files" in caplog.text
    assert "\x1b" not in caplog.messages[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("1.pos", "1.5 2 30 4\n"),
        ("1.POS", "\ufeff1,5\t2\r\n30\t4\r\n"),
        ("1.pgm.pos", "1.5,2,30,4"),
        ("1.pos", "1.5, 2, 30, 4  # Checked"),
        ("1.pos", "1,5;2;30;4"),
        ("1.EYE", "#LX\tLY\tRX\tRY\r\n30\t4\t1.5\t2\r\n"),
    ],
)
def test_eye_files(tree, name, text):
    root = tree("1.pgm")
    (root / name).write_bytes(text.encode())
    face = load_face(root / "1.pgm")
    assert (face.right_eye, face.left_eye) == ((1.5, 2), (30, 4))


@pytest.mark.parametrize("text", ["1 2 30", "1,5,2,30,4", "30 4 1 2", "1 2 x 4", ""])
def test_a_bad_eye_file_is_named(tree, text):
    root = tree("1.pgm")
    (root / "1.pos").write_text(text)
    with pytest.raises(ValueError, match=r"1\.pos: "):
        load_face(root / "1.pgm")


def test_one_eye_file_does_not_serve_several_photos(tree):
    root = tree("s1.happy s1.sad s2.happy")
    for name in ("s1.pos", "s2.pos"):
        (root / name).write_text("1 2 30 4")
    X, _ = load_folder(root, "(s.)")
    assert [face.has_eyes for face in X] == [False, False, True]
