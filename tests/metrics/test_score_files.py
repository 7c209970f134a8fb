import csv
import tarfile

import numpy as np
import pytest

from skface.metrics import Trials, load_scores, save_scores

HEADER = "probe_template_id,probe_subject_id,bio_ref_subject_id,score\n"


@pytest.mark.parametrize(
    "text",
    [
        "1 2.5\n-1 -0.5\n",
        "1.000e+00 2.5e+00\n-1.000e+00 -5e-01\n",
        "# comment\r\n+1\t2.5\r\n\r\n-1\t-0,5\r\n",
        "007 007 a.png 2.5\n007 7 b.png -0.5\n",
        "007 m 007 a.png 2.5\n007 m 7 b.png -0.5\n",
        HEADER + "a,007,007,2.5\nb,7,007,-0.5\n",
        "\ufeffScores\r\nScore;Bio_Ref_Subject_ID;probe_subject_id;x\r\n"
        "2,5;007;007;\r\n;;;\r\n-0,5; 007 ;7\r\n",
    ],
)
def test_formats(tmp_path, text):
    (tmp_path / "scores").write_bytes(text.encode())
    trials = load_scores(tmp_path / "scores")
    assert trials.y_true.tolist() == [True, False]
    assert trials.y_score.tolist() == [2.5, -0.5]
    assert trials.people.tolist() == (["007", "7"] if "007" in text else [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2\n\n-1 high\n", "line 3: 'high' is not a number"),
        ("1 2\n-1 inf\n", "line 2: the score is inf"),
        ("Ada Ada p 1\nAda ada q 2\n", "line 2: 'ada' and 'Ada' differ only"),
        ("1 2\n5 1\n", "line 2: the label"),
        ("a a p 1\na b 2\n", "line 2: 3 fields"),
        (HEADER + "p,a,a,1\np,a,b\n", "line 3: score is empty"),
        (HEADER + "p,a,a,1,5\n", "line 2: 5 cells"),
        ("", "no genuine trial"),
    ],
)
def test_a_bad_row_is_named(tmp_path, text, cause):
    (tmp_path / "scores").write_text(text)
    with pytest.raises(ValueError, match=f"scores.*{cause}"):
        load_scores(tmp_path / "scores")


def test_names_stay_text_and_come_back_as_typed(tmp_path):
    names = ["=1+1", "'=1+1", "@a", '<b>$x$, "é"', "'t Hooft"]
    scores = np.random.default_rng(0).normal(size=(5, 5))
    scores[0] = -np.inf
    trials = Trials.from_scores(
        names, scores, names, probes=names, attributes={"site": np.array(names)}
    )
    save_scores(trials, tmp_path / "scores.csv")
    rows = csv.reader((tmp_path / "scores.csv").read_text("utf-8").splitlines())
    assert not [cell for row in rows for cell in row[:3] + row[4:] if cell[0] in "=+-@"]
    loaded = load_scores(tmp_path / "scores.csv")
    assert loaded.y_score.tolist() == trials.y_score.tolist()
    assert loaded.people[loaded.claim].tolist() == trials.people[trials.claim].tolist()
    assert loaded.probes.tolist() == loaded.attributes["site"].tolist() == names


@pytest.mark.parametrize("failure", ["nan", "NaN", "None"])
def test_a_failed_probe_counts_as_a_photo_with_no_face(tmp_path, failure):
    rows = ["a a p 2", f"a a q {failure}", "a b r 1", f"a b s {failure}"]
    (tmp_path / "scores").write_text("\n".join(rows))
    trials = load_scores(tmp_path / "scores")
    assert trials.y_score.tolist() == [2, -np.inf, 1]
    assert trials.y_true.tolist() == [True, True, False]
    assert trials.failed == ("q", "s")


def test_one_name_in_two_encodings_is_one_person(tmp_path):
    text = "Jos\u00e9 Jose\u0301 p 2\nJos\u00e9 Jos\u200b\u00e9 q 3\nJos\u00e9 b r 1\n"
    (tmp_path / "scores").write_text(text, "utf-8")
    assert load_scores(tmp_path / "scores").y_true.tolist() == [True, True, False]


def test_an_archive_of_one_score_file(tmp_path):
    def archive(text, *names):
        (tmp_path / "scores").write_text(text)
        with tarfile.open(tmp_path / "dev.tar.gz", "w:gz") as tar:
            for name in names:
                tar.add(tmp_path / "scores", name)
        return tmp_path / "dev.tar.gz"

    assert load_scores(archive("1 2\n-1 0\n", "._a", "a")).y_score.tolist() == [2, 0]
    with pytest.raises(ValueError, match=r"dev\.tar\.gz, line 2"):
        load_scores(archive("1 2\n-1 x\n", "a"))
    with pytest.raises(ValueError, match="must hold one score file"):
        load_scores(archive("1 2\n-1 0\n", "a", "b"))
    whole = archive("".join(f"1 {i**0.5}\n" for i in range(20_000)), "a").read_bytes()
    for size in (100, len(whole) // 2):
        (tmp_path / "cut.tar.gz").write_bytes(whole[:size])
        with pytest.raises(ValueError, match=r"cut\.tar\.gz is damaged"):
            load_scores(tmp_path / "cut.tar.gz")
