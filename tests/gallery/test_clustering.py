import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from skface import FaceClusterer
from skface.gallery import load_clusters


@given(st.integers(0, 999), st.floats(0.05, 0.9), st.integers(2, 150))
def test_it_equals_scikit_learns_average_linkage(seed, threshold, n):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(9, 8))[rng.integers(9, size=n)] + rng.normal(0, 0.7, (n, 8))
    X = X[rng.integers(n, size=n)]  # With copies, whose scores tie.
    peer = AgglomerativeClustering(
        None, metric="cosine", linkage="average", distance_threshold=1 - threshold
    )
    labels = FaceClusterer(threshold).fit_predict(X)
    assert adjusted_rand_score(labels, peer.fit_predict(X)) == 1
    assert (np.diff(np.bincount(labels)) <= 0).all()


TABLE = """cluster,name,path,left,top,right,bottom
0,,a.jpg,1,2,30,40
0,Ada,a.jpg,50,2,80,40
1,,a.jpg,1,2,30,40
2,Bob,a.jpg,1,2,30,40
"""


@pytest.mark.parametrize(
    "text",
    [TABLE, "Faces;;\r\n" + TABLE.replace(",", ";").title().replace("A.Jpg", "a.jpg")],
)
def test_one_name_serves_its_cluster(tmp_path, text):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "clusters.csv").write_text(text)
    X, y = load_clusters(tmp_path / "clusters.csv")
    assert (y.tolist(), X[1].box) == (["Ada", "Ada", "Bob"], (50, 2, 80, 40))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1,,", "n/a,,", "line 4.*'n/a'"),
        ("2,Bob", "0,Bob", "line 2.*several names"),
        ("50,2", "x,2", "line 3.*'x'"),
    ],
)
def test_bad_tables(tmp_path, old, new, cause):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "clusters.csv").write_text(TABLE.replace(old, new))
    with pytest.raises((ValueError, FileNotFoundError), match=f"clusters.csv, {cause}"):
        load_clusters(tmp_path / "clusters.csv")
