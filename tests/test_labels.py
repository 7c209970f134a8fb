import numpy as np
import pandas as pd
import pytest
from numpy.dtypes import StringDType

from skface import CentroidClassifier, CosineVerifier, FaceVerifier
from skface.datasets import make_protocol
from skface.metrics import Trials

NUMBERS = [1, 1, 2, 2, None, None]
NAMES = ["a", "a", "b", "b", None, None]
WITH_NAN = [*NAMES[:4], np.nan, np.nan]
COLUMNS = [
    *(pd.Series(NUMBERS, dtype=t) for t in (float, "Int64", "Float32", "category")),
    *(pd.Series(NAMES, dtype=t) for t in (object, "string", "category", None)),
    pd.Series([False, False, True, True, None, None], dtype="boolean"),
    pd.array(NAMES, dtype="string"),
    np.array(NUMBERS, dtype=float),
    np.ma.masked_equal([1, 1, 2, 2, 0, 0], 0),
    np.array(NAMES, dtype=StringDType(na_object=None)),
    np.array(WITH_NAN, dtype=StringDType(na_object=np.nan)),
    WITH_NAN,
    [*NAMES[:4], pd.NA, pd.NaT],
]
X = np.random.default_rng(0).normal(np.eye(6)[[0, 0, 1, 1, 2, 3]], 0.1)


@pytest.mark.parametrize("y", COLUMNS)
def test_missing_labels_are_none(y):
    for model in CentroidClassifier(), FaceVerifier(None, CosineVerifier()):
        assert model.fit(X, y).classes_.tolist() == [y[0], y[2]]
        assert model.score(X, y) == model.fit(X, NAMES).score(X, NAMES)
    trials = Trials.from_scores(y, np.zeros((6, 2)), [y[0], y[2]])
    assert trials.y_true.tolist() == [True] * 4 + [False] * 4
    assert len(set(trials.subject[4:])) == 2
    with pytest.raises(ValueError, match="needs a subject"):
        make_protocol(X, y)


def test_numpy_strings():
    y = np.array(list("aaabbb"), dtype=StringDType())
    model = FaceVerifier(None, CosineVerifier()).fit(X, y)
    assert model.score_claims(X, y).shape == (6,)
    assert model.remove(y[:1]).classes_.tolist() == ["b"]
    assert make_protocol(X, y).subjects.tolist() == list("aaabbb")
