"""Single estimators and functions beside their peers."""

import copy
import warnings
from functools import partial

import cv2
import joblib
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dctn
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import det_curve
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from timing import on_threads, row, row_in_turns, seconds

import skface
from skface._parallel import parallel_map, slices
from skface.datasets import load_folder, load_protocol
from skface.metrics import equal_error_rate
from skface.mixture import Kernel, em_step


def muct(faces):
    return load_protocol(faces / "protocols/muct.csv")


def dct_mod2(X, shape=(80, 64)):
    return make_pipeline(skface.FaceNormalizer(shape), skface.DCTMod2()).fit_transform(
        X
    )


def sklearn_mixture(ubm, **options):
    """A float32 GaussianMixture that holds the UBM, and continues from it in fit."""
    model = GaussianMixture(
        len(ubm.weights), covariance_type="diag", warm_start=True, tol=0, **options
    )
    model.weights_, model.means_, model.covariances_ = (
        array.astype(np.float32) for array in vars(ubm).values()
    )
    model.precisions_cholesky_ = model.covariances_**-0.5
    model.converged_, model.lower_bound_ = False, -np.inf
    return model


def sklearn_em_seconds(ubm, vectors):
    """Time an iteration, with the closing E-step of fit counted as a whole one."""
    return seconds(lambda: sklearn_mixture(ubm, max_iter=2).fit(vectors)) / 3


def sklearn_scores(model, probes, n_clients, batch=2048):
    """Score each client with a GaussianMixture, by default in batches that suit it."""
    peer, vectors = sklearn_mixture(model.ubm_), np.vstack(probes)
    for means in model.means_[:n_clients]:
        peer.means_ = means.astype(np.float32)
        for part in slices(len(vectors), batch):
            peer.score_samples(vectors[part])


def em_rows(name, ubm, vectors, *peers):
    kernel = Kernel(ubm, vectors.dtype)
    blocks = [kernel.expand(vectors[part]) for part in slices(len(vectors), 8192)]

    def products(rows):
        for part in kernel.chunks(len(rows)):
            (kernel.coefficients @ rows[part].T) @ rows[part]

    row(
        f"EM iteration, {name}",
        lambda: em_step(ubm, vectors, 1e-6),
        ("scikit-learn", sklearn_em_seconds(ubm, vectors)),
        ("its two products alone", lambda: list(parallel_map(products, blocks))),
        *peers,
    )


def mixture(faces):
    from bob.learn.em import GMMMachine
    from bob_isv import bob_machine

    protocol = muct(faces)
    bags, labels = dct_mod2(protocol.train[0]), protocol.train[1]
    probes, vectors = dct_mod2(protocol.X[protocol.splits != "train"]), np.vstack(bags)
    model = skface.GMMUBMVerifier(512, random_state=0).fit(bags, labels)
    exact = copy.copy(model).set_params(top_c=None)
    bob = bob_machine(model.ubm_)
    em_rows(
        "muct, 512 Gaussians",
        model.ubm_,
        vectors,
        ("Bob", lambda: bob.acc_stats(vectors[::10]), 10),
    )
    row(
        "Score 440 probes x 200 clients, exactly",
        lambda: exact.score_samples(probes[::4]),
        (
            "scikit-learn, in batches",
            partial(sklearn_scores, model, probes[::4], 4),
            50,
        ),
    )
    row(
        "The same, `top_c=10`, the default",
        lambda: model.score_samples(probes[::4]),
        ("exactly, as above", lambda: exact.score_samples(probes[::4])),
    )
    row(
        "One probe x 200 clients, exactly",
        lambda: exact.score_samples(probes[:1]),
        ("scikit-learn", lambda: sklearn_scores(model, probes[:1], 200)),
    )

    orl = load_protocol(faces / "protocols/orl-1.csv")
    tests = dct_mod2(orl.test[0])
    few = skface.GMMUBMVerifier(random_state=0).fit(
        dct_mod2(orl.train[0]), orl.train[1]
    )
    few_exact = copy.copy(few).set_params(top_c=None)
    row(
        f"Score orl, {len(tests)} probes x {len(few.classes_)} clients, exactly",
        lambda: few_exact.score_samples(tests),
        ("scikit-learn, in batches", partial(sklearn_scores, few, tests, 24)),
    )
    row(
        "The same, `top_c=10`",
        lambda: few.score_samples(tests),
        ("exactly, as above", lambda: few_exact.score_samples(tests)),
    )

    extended = skface.make_recipe("gmm-80x64-extended").set_params(
        verifier__ubm=model.ubm_
    )
    windows = np.vstack(
        dct_mod2(list(skface.WindowExtension().extend(protocol.train[0][:3])))
    )
    adapt = partial(GMMMachine, 512, trainer="map", ubm=bob, max_fitting_steps=1)
    row(
        "Enrol 20 clients x 990 windows, from the files",
        lambda: extended.fit(*(column[:60] for column in protocol.train)),
        ("Bob, given the features", lambda: adapt().fit(windows[::10]), 200),
    )

    rng = np.random.default_rng(0)
    speech = [
        rng.normal(size=(n, 39)).astype(np.float32) for n in rng.integers(50, 600, 200)
    ]
    for name, data, n in (
        ("muct", bags, 32),
        ("ragged 39-D bags", speech, 256),
    ):
        other = skface.GMMUBMVerifier(n, top_c=None, max_iter=3, random_state=0).fit(
            data[:200], np.arange(200) // 2
        )
        em_rows(f"{name}, {n:,} Gaussians", other.ubm_, np.vstack(data))
        row(
            f"Score 200 x 100 clients, {name}, {n:,} Gaussians, exactly",
            partial(other.score_samples, data[:200]),
            ("scikit-learn", partial(sklearn_scores, other, data[:200], 4), 25),
        )
    truth = dct_mod2(protocol.evaluation[0]), protocol.evaluation[1]
    for verifier in (model, exact):
        print(
            f"\nEvaluation EER, top_c={verifier.top_c}: "
            f"{1 - verifier.score(*truth):.2%}"
        )


def mlp_job(protocol, shape, n_hidden, n_clients):
    """Return a verifier with its background, and the extended set of some clients."""
    (X, y), extend = protocol.train, skface.WindowExtension().extend
    negatives = dct_mod2(list(skface.WindowExtension(0, 0).extend(X)), shape)
    model = skface.MLPVerifier(n_hidden, max_iter=10, random_state=0).fit_background(
        negatives, y.repeat(2)
    )
    return (
        model,
        dct_mod2(list(extend(X[: 3 * n_clients])), shape),
        y[: 3 * n_clients].repeat(330),
    )


def sklearn_mlp(model, X, y, client):
    warnings.simplefilter("ignore", ConvergenceWarning)
    others = model.negatives_[model.negative_labels_ != client]
    rows = np.vstack(
        [(X[y == client].reshape(990, -1) - model.mean_) / model.scale_, others]
    )
    options = {
        "batch_size": model.batch_size,
        "max_iter": model.max_iter,
        "alpha": 0,
        "learning_rate_init": model.learning_rate_,
    }
    return MLPClassifier([model.n_hidden], "tanh", **options).fit(
        rows, np.arange(len(rows)) < 990
    )


def mlp_products(model, n_clients):
    """Multiply as training does, forwards and back, with nothing in between."""
    n_negatives, n_features = model.negatives_.shape
    weights = np.ones((n_features, model.n_hidden), np.float32)

    def products(_):
        gradient = np.empty_like(weights)
        for part in slices(990 + n_negatives, model.batch_size) * model.max_iter:
            batch = model.negatives_[: part.stop - part.start]
            np.matmul(batch.T, batch @ weights, out=gradient)

    list(parallel_map(products, range(n_clients)))


def mlp(faces):
    for shape, n_hidden, n_clients in (((80, 64), 128, 8), ((40, 32), 32, 40)):
        model, X, y = mlp_job(muct(faces), shape, n_hidden, n_clients)
        calls = [joblib.delayed(sklearn_mlp)(model, X, y, client) for client in set(y)]
        pool = joblib.Parallel(-1)
        pool(calls[:4])
        row(
            f"Train {n_clients} MLPs, {shape[0]}x{shape[1]}, 10 epochs of Adam",
            partial(model.enroll, X, y),
            ("scikit-learn, a process per core", partial(pool, calls)),
            ("its two products alone", partial(mlp_products, model, n_clients)),
        )


def sklearn_rbf(X, y):
    centres = (
        GaussianMixture(160, covariance_type="spherical", random_state=0).fit(X).means_
    )
    RidgeClassifier(1e-8).fit(rbf_kernel(X, centres, 1e-3), y)


def smaller_product(X):
    return X @ X.T if len(X) < X.shape[1] else X.T @ X


def eigenfaces(faces):
    X, y = load_folder(faces / "orl")
    images, y = (
        skface.FaceNormalizer((64, 64)).fit_transform(X),
        np.unique(y, return_inverse=True)[1],
    )
    train = np.arange(400) % 10 < 7
    rng = np.random.default_rng(0)
    large = images.reshape(400, -1)[rng.integers(400, size=10_000)] + rng.normal(
        0, 0.05, (10_000, 4096)
    )
    for rows, solvers in (
        (images[train].reshape(280, -1), ["full", "arpack", "randomized"]),
        (large, ["arpack", "randomized"]),
    ):
        data = rows.astype(np.float32)
        row(
            f"90 eigenfaces of {len(data):,} x 4,096, {data.dtype}",
            partial(skface.Eigenfaces(90).fit, data),
            *(
                (f"`PCA`, {s}", partial(PCA(90, svd_solver=s).fit, data))
                for s in solvers
            ),
            ("its one product alone", partial(smaller_product, data)),
        )
    ours = make_pipeline(skface.Eigenfaces(90), skface.CentroidClassifier())
    opencv, pixels = (
        cv2.face.EigenFaceRecognizer_create(90),
        (255 * images).astype(np.uint8),
    )
    row(
        "Eigenfaces and centroids, fit",
        lambda: ours.fit(images[train], y[train]),
        ("OpenCV", lambda: opencv.train(list(pixels[train]), y[train])),
    )
    row(
        "The same, predict 120",
        lambda: ours.predict(images[~train]),
        ("OpenCV", lambda: [opencv.predict(p) for p in pixels[~train]]),
    )
    Z = ours[0].transform(images).astype(float)
    a, b = skface.CentroidClassifier(), NearestCentroid()
    row(
        "`CentroidClassifier`, fit",
        lambda: a.fit(Z, y),
        ("`NearestCentroid`", lambda: b.fit(Z, y)),
    )
    row(
        "The same, predict 400",
        lambda: a.predict(Z),
        ("`NearestCentroid`", lambda: b.predict(Z)),
    )
    row(
        "`RBFClassifier`, fit 400",
        lambda: skface.RBFClassifier().fit(Z, y),
        ("scikit-learn parts", lambda: sklearn_rbf(Z, y)),
    )


def opencv_window(face):
    right, left = complex(*face.right_eye), complex(*face.left_eye)
    a = 33 / (left - right)
    b = 15 + 16j - a * right
    sigma = 0.5 * max(abs(a) ** -2 - 1, 1e-6) ** 0.5
    image = cv2.imread(str(face.image), 0) if face.is_file else face.image
    size = 2 * int(3 * sigma + 0.5) + 1
    image = cv2.GaussianBlur(image.astype(np.float32), (size, size), sigma)
    return cv2.warpAffine(
        image, np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]]), (64, 80)
    )


def opencv_tan_triggs(window):
    levels = window**0.2
    edges = cv2.GaussianBlur(levels, (0, 0), 1) - cv2.GaussianBlur(levels, (0, 0), 2)
    edges /= np.mean(np.abs(edges) ** 0.1) ** 10
    edges /= np.mean(np.minimum(np.abs(edges), 10) ** 0.1) ** 10
    return 10 * np.tanh(edges / 10)


def scipy_blocks(windows, step):
    for window in windows:
        dctn(
            sliding_window_view(window, (8, 8))[::step, ::step],
            axes=(2, 3),
            norm="ortho",
        )


def features(faces):
    X, y = muct(faces).train
    W = skface.FaceNormalizer().fit_transform(X)
    face, eye = (
        cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_{n}.xml")
        for n in ("frontalface_alt2", "eye")
    )

    def opencv_eyes():
        for image in (cv2.imread(str(f.image), 0) for f in X[:100]):
            for left, top, width, _ in face.detectMultiScale(image)[:1]:
                eye.detectMultiScale(image[top : top + width, left : left + width])

    def transform(estimator, data):
        return partial(estimator.fit(data).transform, data)

    grid = [cv2.KeyPoint(x, y, 2, 0) for x in range(4, 60, 2) for y in range(4, 76, 2)]
    sift, pixels = cv2.SIFT_create(), (255 * W[:60]).astype(np.uint8)
    row(
        "`EyeLocator`, 100 images",
        partial(skface.EyeLocator().locate, [f.image for f in X[:100]]),
        ("OpenCV's cascades", opencv_eyes),
    )
    refiner = skface.EyeRefiner(random_state=0)
    row("`EyeRefiner`, fit 600 files", partial(refiner.fit, X))
    row("The same, transform", partial(refiner.transform, X))
    colour = load_protocol(faces / "protocols/gt.csv").X[:300]
    for title, files in ("600 grey files", X), ("300 colour files", colour):
        ours = transform(skface.FaceNormalizer(), files)
        peers = {
            "an OpenCV loop": lambda files=files: list(map(opencv_window, files)),
            "the same on a thread per core": on_threads(opencv_window, files),
            "decoding alone, likewise": on_threads(skface.Face.pixels, files),
        }
        row_in_turns(f"`FaceNormalizer`, {title}", ours, peers)
    decoded = [skface.Face(f.pixels(), f.right_eye, f.left_eye) for f in X]
    row(
        "The same from arrays",
        transform(skface.FaceNormalizer(), decoded),
        ("an OpenCV loop", lambda: list(map(opencv_window, decoded))),
        ("the same on a thread per core", on_threads(opencv_window, decoded)),
    )
    row(
        "`TanTriggs`, 600 windows",
        transform(skface.TanTriggs(), W),
        (
            "OpenCV and NumPy, the better of one thread and two",
            min(
                seconds(lambda: list(map(opencv_tan_triggs, W))),
                seconds(on_threads(opencv_tan_triggs, W)),
            ),
        ),
    )
    row(
        "`DCTMod2`",
        transform(skface.DCTMod2(), W),
        ("SciPy's `dctn` alone", partial(scipy_blocks, W, 4)),
    )
    row(
        "`DenseDCT`",
        transform(skface.DenseDCT(), W),
        ("SciPy's `dctn` alone", partial(scipy_blocks, W, 2)),
    )
    histograms = skface.GradientHistograms()
    row(
        "`GradientHistograms`",
        transform(histograms, W),
        (
            "OpenCV's SIFT on a grid",
            lambda: [sift.compute(p, grid) for p in pixels],
            10,
        ),
    )
    bags, supervectors = (
        histograms.transform(W),
        skface.GMMSupervectors(256, random_state=0),
    )
    ours, peer = transform(supervectors, bags), sklearn_mixture(supervectors.ubm_)
    row(
        "`GMMSupervectors`",
        ours,
        ("scikit-learn", lambda: [peer.predict_proba(b).T @ b for b in bags[:60]], 10),
    )
    V, y = ours(), y.astype(str)
    parts = V.reshape(len(V), 256, -1)
    small = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.35)
    row(
        "`PartwiseLDA`, fit and transform",
        lambda: skface.PartwiseLDA().fit_transform(parts, y),
        (
            "scikit-learn's LDA on each part",
            lambda: [small.fit_transform(parts[:, k], y) for k in range(8)],
            32,
        ),
    )
    lda = (
        "scikit-learn's LDA",
        seconds(lambda: LinearDiscriminantAnalysis().fit(V, y).decision_function(V)),
    )
    for model in (
        skface.CosineVerifier(),
        skface.PLDAVerifier(),
        skface.CohortNormalizer(),
    ):
        row(
            f"`{type(model).__name__}`, fit and score",
            lambda m=model: m.fit(V, y).score_samples(V),
            lda,
        )


def metrics(faces):
    from bob import measure

    rng = np.random.default_rng(0)
    for n in (10_000, 10_000_000):
        y = rng.random(n) < 0.01
        scores = rng.normal(size=n) + 3 * y
        bob = partial(measure.eer, scores[~y], scores[y])
        bob()
        row(
            f"EER of {n:,} scores",
            partial(equal_error_rate, y, scores),
            ("bob.measure", bob),
            ("`det_curve`", partial(det_curve, y, scores)),
        )
    y = y[:200_000]
    pairs = rng.normal(size=(len(y), 2)) + 2 * y[:, None]
    peer = LogisticRegression(class_weight="balanced", tol=1e-8)
    row(
        "`ScoreCalibrator`, 200,000 x 2",
        lambda: skface.ScoreCalibrator().fit(pairs, y),
        ("`LogisticRegression`, which it calls", lambda: peer.fit(pairs, y)),
    )
