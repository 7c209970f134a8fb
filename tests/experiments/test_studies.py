"""Backgrounds, failures to acquire, searches on pairs, sets and ablations."""

import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.stats import ttest_rel
from sklearn.decomposition import PCA
from sklearn.metrics import roc_curve
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import skface
from skface import (
    CosineVerifier,
    EmbeddingVerifier,
    FaceVerifier,
    GMMSupervectors,
    OpenSetKFold,
    PairClassifier,
    PairProtocol,
    PLDAVerifier,
    Protocol,
    evaluate,
    fuse,
)
from skface.datasets import load_pairs, load_protocol, make_protocol
from skface.experiments import Data, Result, report_recipe, report_results, search
from skface.metrics import ROCDisplay, Trials, load_scores


def vectors(people, seed=0, noise=0.7):
    centres = np.random.default_rng(0).normal(size=(400, 12))
    return centres[people] + np.random.default_rng(seed + 1).normal(
        0, noise, (len(people), 12)
    )


class Spy(CosineVerifier):
    """Note the first value of every sample that is trained on."""

    seen = []  # noqa: RUF012

    def learn_background(self, samples, labels):
        self.seen.append(set(samples[:, 0]))
        super().learn_background(samples, labels)


def with_background(evaluation, test):
    """People 0 to 9 are the background, 10 to 13 the clients, the rest strangers."""
    people = [*range(10), *range(10), 10, 11, 12, 13, *evaluation, *test]
    splits = np.repeat(
        ["background", "train", "evaluation", "test"],
        [20, 4, len(evaluation), len(test)],
    )
    return Protocol(vectors(people), people, splits)


@pytest.mark.parametrize(
    "model", [Spy(), make_pipeline("passthrough", Spy()), FaceVerifier(None, Spy())]
)
@pytest.mark.parametrize(
    ("evaluation", "test", "counts"),
    [
        ([10, 11, 12, 20], [10, 11, 21, 22], [3, 4, 2, 8]),
        ([10, 10, 11], [12, 13, 21], [3, 3, 2, 2]),  # Each split has its own clients.
    ],
)
def test_a_background_is_only_trained_on(model, evaluation, test, counts):
    protocol = with_background(evaluation, test)
    result = evaluate(model, protocol)
    assert [
        n for s in result.splits.values() for n in (s.n_genuine, s.n_impostor)
    ] == counts
    assert Spy.seen[-1] == set(protocol.background[0][:, 0])
    assert result.estimator.classes_.tolist() == ["10", "11", "12", "13"]


def test_a_search_trains_on_the_background_too():
    protocol = with_background([10, 11, 20], [10, 11, 21])
    search(Spy(), {"regularization": [1]}, protocol)
    assert Spy.seen[-1] == set(protocol.background[0][:, 0])
    with pytest.raises(ValueError, match="in the background and in another split: 3"):
        with_background([10, 11, 3], [10, 11, 21])


def test_a_fitted_background_is_kept():
    people = np.arange(120) // 6
    protocol, world = (
        make_protocol(vectors(people), people),
        np.arange(300, 400).repeat(2),
    )
    model = FaceVerifier(None, PLDAVerifier()).fit_background(vectors(world), world)
    scores = evaluate(model, protocol).test.scores
    assert not len(model.classes_)
    assert_allclose(
        scores, model.enroll(*protocol.train).score_samples(protocol.test[0])
    )
    with pytest.raises(ValueError, match="trained on these probes"):
        evaluate(model.fit_background(protocol.X), protocol)


@pytest.mark.parametrize(
    ("files", "header"),
    [
        (
            ("train/for_background_model", "for_enrolling", "for_probing"),
            "path,subject_id",
        ),
        (("norm/train_world", "for_models", "for_probes"), "PATH,REFERENCE_ID"),
    ],
)
def test_bobs_protocols(tmp_path, files, header):
    world, enrolled, probes = files
    lists = {
        world: [0, 0, 1, 1],
        f"dev/{enrolled}": [2, 3, 4],
        f"dev/{probes}": [2, 2, 3, 9],
        f"eval/{enrolled}": [5, 6],
        f"eval/{probes}": [5, 6, 6],
    }
    pixels = iter(np.random.default_rng(0).integers(256, size=(99, 9, 9), dtype="u1"))
    for n, (name, people) in enumerate(lists.items()):
        (path := tmp_path / "mine" / f"{name}.csv").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(
            "\n".join([header, *(f"{n}-{i},{p}" for i, p in enumerate(people))])
        )
        for i in range(len(people)):
            Image.fromarray(next(pixels)).save(tmp_path / f"{n}-{i}.png")
    model = FaceVerifier(skface.FaceNormalizer((6, 6)), CosineVerifier())
    result = evaluate(model, load_protocol(tmp_path / "mine"))
    assert [(s.n_genuine, s.n_impostor) for s in result.splits.values()] == [
        (3, 9),
        (3, 3),
    ]
    (tmp_path / "mine/dev/for_matching.csv").touch()
    with pytest.raises(ValueError, match="lists its trials one by one"):
        load_protocol(tmp_path / "mine")


def test_failures_to_acquire_move_no_threshold():
    scores = np.random.default_rng(0).normal(size=(300, 20))
    scores[np.arange(200), np.arange(200) % 20] += 20
    scores[:10] = scores[-20:] = -np.inf
    trials = Trials.from_scores([*range(20)] * 10 + [None] * 100, scores, range(20))
    split = Result.from_trials(trials).evaluation
    assert_allclose(
        [split.far, split.frr, split.fta, split.fmr, split.fnmr], [0, 0.05, 0.1, 0, 0]
    )
    assert split.tar_at_far == {0.1: 0.95, 0.01: 0.95}


def test_rows_of_nan_give_the_figures_of_the_photos(faces, recwarn):
    class Detector:
        def detect(self, photo):
            return (
                [skface.Face(photo, (30, 40), (60, 40))]
                if photo.pixels().sum() % 7
                else []
            )

    protocol = make_protocol([face.without_eyes() for face in faces[0]], faces[1])
    features = skface.FaceNormalizer((12, 10), flatten=True)
    model = FaceVerifier(features, EmbeddingVerifier(), detector=Detector())
    rows = model.fit(*protocol.train).transform(protocol.X, no_face="nan")
    photos, numbers = (
        evaluate(model, protocol),
        evaluate(EmbeddingVerifier(), protocol.with_samples(rows)),
    )
    assert photos.test.fta == numbers.test.fta > 0
    assert_allclose(photos.test.scores, numbers.test.scores, atol=1e-5)


@pytest.mark.parametrize("are_bags", [False, True])
def test_features_take_vectors_and_bags(are_bags, tmp_path):
    y = np.arange(60) // 4
    X, step = vectors(y), PCA(8)
    if are_bags:
        X = [vectors([person] * (20 + i % 3), i) for i, person in enumerate(y)]
        step = GMMSupervectors(2, random_state=0)
    model = FaceVerifier(step, PLDAVerifier()).fit(X, y)
    assert_allclose(
        model.score_samples(X),
        make_pipeline(step, PLDAVerifier()).fit(X, y).score_samples(X),
        atol=1e-6,
    )
    gallery = skface.Gallery(tmp_path / "gallery")
    gallery.enroll(X, y, FaceVerifier(step, PLDAVerifier()), force=True)
    assert gallery.identify(X[:1])[0].candidates[0].name == "0"


def test_a_sitting_stays_on_one_side():
    y, sittings = np.arange(72) // 12, np.arange(72) % 3
    for train, test in OpenSetKFold(3).split(y, y, sittings):
        both = [{*zip(y[rows], sittings[rows], strict=True)} for rows in (train, test)]
        assert set.isdisjoint(*both)
        assert set(y[train]) & set(y[test])


@pytest.fixture
def pairs():
    """Six folds of 40 pairs. Some impostors are of the fold before."""
    first = np.arange(240) // 2
    second = np.where(np.arange(240) % 2, first, (first - 3) % 120)
    X = np.stack([vectors(first), vectors(second, 1)], axis=1)
    return PairProtocol(
        X, first == second, first // 20, np.column_stack([first, second])
    )


def test_no_tested_person_reaches_a_search(pairs):
    tuning, Spy.seen[:] = pairs.select(range(3)), []
    grid = {"estimator__regularization": [1.0]}
    found = GridSearchCV(PairClassifier(Spy()), grid, cv=tuning.cv).fit(
        *tuning.development
    )
    assert found.best_score_ > 0.8
    with pytest.raises(ValueError, match=r"fit\(\*protocol\.development\)"):
        found.fit(*pairs.development)
    assert np.mean(found.predict(pairs.development[0]) == pairs.same) > 0.8
    search(Spy(), {"regularization": [1.0]}, tuning)
    owner = dict(zip(pairs.X[:, 0], pairs.subjects, strict=True))
    for fold, trained in zip([0, 1, 2] * 2, Spy.seen[:3] + Spy.seen[4:], strict=True):
        assert not {owner[value] for value in trained} & {
            *pairs.select([fold]).subjects
        }
    reported = evaluate(found.best_estimator_, pairs.select(range(3, 6)))
    assert sorted(set(reported.test.trials.attributes["fold"])) == ["4", "5", "6"]


def test_pair_results_fuse(pairs):
    halves = [
        pairs.with_samples(pairs.X[:, part]) for part in (slice(6), slice(6, None))
    ]
    results = [evaluate(EmbeddingVerifier(), half) for half in halves]
    assert fuse(results).accuracy > max(result.accuracy for result in results)


def test_sets_against_sets():
    a, b, c, d = vectors([0, 0, 0, 1])
    units = [v / np.linalg.norm(v) for v in (a, b, c, d)]
    expected = cosine_similarity([a, b], [c]).mean() + cosine_similarity(
        [c], [units[0] + units[1]]
    )
    model, missing = FaceVerifier(None, EmbeddingVerifier()), np.full(12, np.nan)
    scores = model.score_pairs([[a, b], [a, missing, b], [missing]], [c, [c], d])
    assert_allclose(scores, [expected.item() / 2] * 2 + [-np.inf])
    protocol = PairProtocol([([a, b], c), ([a, b], d)] * 2, [1, 0] * 2, [0, 0, 1, 1])
    assert_allclose(evaluate(model, protocol).test.trials.y_score[0], scores[0])
    assert evaluate(Normalizer(), protocol).accuracy == 1


@pytest.fixture
def photos(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(4, 112, 112), dtype="u1")
    paths = [tmp_path / f"Data/{i // 2}/frontal/{i}.png" for i in range(4)]
    for path, image in zip(paths, pixels, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    return paths


@pytest.mark.parametrize(
    "line", ["{a} {b} {same}", "{same}\t{a}\t{b}", "{a}; {b}; {same}"]
)
def test_plain_lists(photos, tmp_path, line):
    rows = [(0, 1), (0, 2), (2, 3), (1, 3)]
    lines = [
        line.format(a=photos[a], b=photos[b], same=int(a // 2 == b // 2))
        for a, b in rows
    ]
    (path := tmp_path / "list.txt").write_text("\n".join(lines))
    pairs = load_pairs(path)
    assert pairs.pairs.tolist() == [list(row) for row in rows]
    assert pairs.same.tolist() == [True, False, True, False]
    path.write_text("a.jpg b.jpg")
    with pytest.raises(
        ValueError, match=r"(?s)no known form.*path_a.*a\.jpg b\.jpg 1.*LFW"
    ):
        load_pairs(path)


def test_cfps_folder(photos, tmp_path):
    for fold in "01", "02":
        (folder := tmp_path / "Protocol/Split/FP" / fold).mkdir(parents=True)
        (folder / "same.txt").write_text("1,1\n2,2\n")
        (folder / "diff.txt").write_text("1,2\n")
    for view, some in ("F", photos[::2]), ("P", photos[1::2]):
        lines = [f"{n} ../{p.relative_to(tmp_path)}" for n, p in enumerate(some, 1)]
        (tmp_path / f"Protocol/Pair_list_{view}.txt").write_text("\n".join(lines))
    pairs = load_pairs(tmp_path)
    assert pairs.pairs.tolist() == [[0, 1], [2, 3], [0, 3]] * 2
    assert pairs.subjects.tolist() == [*"0011"]


def test_a_pack_is_read_but_never_run(photos, tmp_path):
    images = [photos[i].read_bytes() for i in [0, 1, 0, 2] * 10]
    (path := tmp_path / "set.bin").write_bytes(
        pickle.dumps((images, [True, False] * 10))
    )
    pairs = load_pairs(path)
    assert (len(pairs.X), pairs.n_folds, pairs.X[0].right_eye) == (
        3,
        10,
        (38.2946, 51.6963),
    )
    path.write_bytes(pickle.dumps((images, print)))
    with pytest.raises(ValueError, match=r"names builtins\.print"):
        load_pairs(path)


@pytest.mark.parametrize(
    ("scores", "trials"),
    [
        ("1 2.5\n0 -1", None),
        ("2.5 target\n-1 nontarget", None),
        ("a x 2.5 target\na y -1 nontarget", None),
        ("a y -1\na x 2.5", "a x target\na y nontarget"),
        ("a y -1\na x 2.5", "1 a x\n0 a y"),
    ],
)
def test_labels_of_0_and_kaldis_lists(tmp_path, scores, trials):
    (tmp_path / "scores").write_text(scores)
    (tmp_path / "trials").write_text(trials or "")
    read = load_scores(tmp_path / "scores", trials and tmp_path / "trials")
    assert (read.y_true.tolist(), read.y_score.tolist()) == ([True, False], [2.5, -1])


def test_the_roc_equals_scikit_learns(ax):

    y = np.arange(300) % 3 == 0
    scores = np.random.default_rng(0).normal(2 * y)
    display, (far, tar, _) = (
        ROCDisplay.from_predictions(y, scores, ax=ax),
        roc_curve(y, scores, drop_intermediate=False),
    )
    assert_allclose(
        display.tar, [tar[far <= rate + 1e-12].max() for rate in display.far]
    )


def test_an_ablation_gives_means_spreads_and_tests():
    y = np.arange(180) // 6
    protocols = [make_protocol(vectors(y, seed, 1), y) for seed in range(3)]
    models = {
        "<b>all": CosineVerifier(),
        "two": make_pipeline(PCA(2), CosineVerifier()),
    }
    runs = {
        name: [evaluate(model, p) for p in protocols] for name, model in models.items()
    }
    report = report_results(runs, baseline="two")
    hters = [[result.test.hter for result in results] for results in runs.values()]
    record = report.tables[0].records[0]
    assert_allclose(
        [record[key] for key in ("hter_mean", "hter_std", "p_holm")],
        [np.mean(hters[0]), np.std(hters[0], ddof=1), ttest_rel(*hters).pvalue],
    )
    assert "&lt;b&gt;all" in report._repr_html_()
    one = report_results(
        {name: results[0] for name, results in runs.items()}, baseline="two"
    )
    assert one.results["comparisons"][0]["difference"] == pytest.approx(
        hters[0][0] - hters[1][0]
    )
    assert f"{100 * runs['two'][0].test.far:.2f}%" in runs["two"][0]._repr_html_()


def test_a_face_shows_in_a_notebook(faces):
    assert (
        Image.open(io.BytesIO(faces[0][0]._repr_png_())).size
        == faces[0][0].image.shape[::-1]
    )


def test_a_grid_on_pairs_is_reported_on_the_other_folds(pairs):
    data = Data("pairs", "pairs", "cropped", pairs.X, pairs.subjects, None, pairs=pairs)
    grid = {"n_components": [1, 12]}
    report = report_recipe(data, make_pipeline(PCA(), CosineVerifier()), grid=grid)
    assert report.results["best_params"] == {"pca__n_components": 12}
    assert report.results["test"]["n_genuine"] == pairs.select([3, 4, 5]).same.sum()
