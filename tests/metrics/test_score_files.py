import csv

import numpy as np
import pytest

from skface.metrics import Trials, load_scores, save_scores

HEADER = "probe_template_id,probe_subject_id,bio_ref_subject_id,score\n"


@pytest.mark.parametrize(
    "text",
    [
        "1 2.5\n-1 -0.5\n",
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
        ("1 2\n-1 nan\n", "line 2: the score is nan"),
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
    trials = Trials.from_scores(names, scores, names, probes=names)
    save_scores(trials, tmp_path / "scores.csv")
    rows = csv.reader((tmp_path / "scores.csv").read_text("utf-8").splitlines())
    assert not [cell for row in rows for cell in row[:3] if cell[0] in "=+-@"]
    loaded = load_scores(tmp_path / "scores.csv")
    assert loaded.y_score.tolist() == trials.y_score.tolist()
    assert loaded.people[loaded.claim].tolist() == trials.people[trials.claim].tolist()
    assert loaded.probes.tolist() == names
