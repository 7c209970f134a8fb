"""Whole systems: through each interface, on one core, and at ten times the size."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from speed_parts import dct_mod2, mlp_job, muct
from speed_pretrained import opencv_recognizer
from timing import measure, row, run_python, seconds

import skface
from skface import experiments
from skface._parallel import using_jobs
from skface.datasets import load_images, load_protocol, make_faces
from skface.mixture import em_step


def cores(faces):
    protocol = muct(faces)
    (X, y), bags = protocol.train, dct_mod2(protocol.train[0])
    gmm = skface.GMMUBMVerifier(512, random_state=0).fit(bags, y)
    extended = skface.make_recipe("gmm-80x64-extended").set_params(
        verifier__ubm=gmm.ubm_
    )
    mlp, windows, labels = mlp_job(protocol, (80, 64), 128, 4)
    small, *small_data = mlp_job(protocol, (40, 32), 32, 20)
    vectors, default = np.vstack(bags), skface.make_recipe().fit(X, y)
    probes, sface = protocol.evaluation[0][:512], skface.make_recipe("sface")
    probe_bags, photos = dct_mod2(probes), sorted(faces.glob("lfw/*/*.jpg"))[:96]
    extended.fit_background(X[:9], y[:9])
    jobs = {
        "`supervector` scoring, 512 x 200": lambda: default.score_samples(probes),
        "`supervector` enrolment, 100 clients": lambda: default.without_people().enroll(
            X[:300], y[:300]
        ),
        "`sface` embedding, 96 files": lambda: sface.transform(photos),
        "GMM scoring, 512 x 200": lambda: gmm.score_samples(probe_bags),
        "Extended GMM enrolment, 8 clients": lambda: extended.without_people().enroll(
            X[:24], y[:24]
        ),
        "EM iteration": lambda: em_step(gmm.ubm_, vectors, 1e-6),
        "MLP training, 80x64": lambda: mlp.enroll(windows, labels),
        "MLP training, 40x32": lambda: small.enroll(*small_data),
    }
    for name, job in jobs.items():
        with using_jobs(1):
            job()
        runs = [[once(job, n_jobs) for n_jobs in (None, 1)] for _ in range(5)]
        both, alone = np.median(runs, axis=0)
        row(name, (both, measure(job)[1]), ("one core", alone))


def once(job, n_jobs=None):
    with using_jobs(n_jobs):
        return seconds(job, budget=1e-9)


def search(faces):
    """Four sizes of mixture, against three evaluations of the largest."""
    protocol, model = muct(faces), skface.make_recipe("gmm-80x64")
    grid = {"verifier__n_gaussians": [64, 128, 256, 512]}
    three = "three evaluations", once(partial(skface.evaluate, model, protocol)), 3
    row(
        "`experiments.search`",
        partial(experiments.search, model, grid, protocol),
        three,
    )
    times = {}
    for n_jobs in (None, 2):
        finder = GridSearchCV(model, grid, cv=protocol.cv, refit=False, n_jobs=n_jobs)
        job = partial(finder.fit, *protocol.development)
        times[n_jobs] = [measure(job) for _ in range(3)]
    alone = sorted(times[None])[1]
    row("`GridSearchCV`", alone, three)
    row(
        "The same with `n_jobs=2`, starting its workers",
        times[2][0],
        ("`n_jobs=None`", alone[0]),
    )
    row(
        "The same, with workers running", max(times[2][1:]), ("`n_jobs=None`", alone[0])
    )


def studies(faces):
    """Fusion, views, pairs and explanations, each on a small and a large input."""
    parts = [(name, skface.make_recipe(name)) for name in ("supervector", "gmm-40x32")]
    for name in "orl-1", "muct":
        protocol = load_protocol(faces / f"protocols/{name}.csv")
        alone = sum(once(partial(skface.evaluate, m, protocol)) for _, m in parts)
        job = partial(skface.evaluate, skface.FusedVerifier(parts), protocol)
        row(f"`FusedVerifier` on {name}, `evaluate`", job, ("its parts", alone))

    rng = np.random.default_rng(0)
    for n in 400, 4000:
        y = np.arange(n) // 8
        X = np.float32(rng.normal(size=(n // 8, 4000))[y] + rng.normal(size=(n, 4000)))
        for title, vectors in ("one view", X), ("two", X + np.float32(np.c_[:n] % 2)):
            ours, plain = skface.MultiViewVerifier(400), skface.PLDAVerifier(400)
            row(
                f"`MultiViewVerifier`, fit {n:,} vectors, {title}",
                partial(ours.fit, vectors, y),
                ("`PLDAVerifier`", partial(plain.fit, vectors, y)),
            )

    model, photos = skface.make_recipe("sface"), sorted(faces.glob("gt/*/*.jpg"))
    for n in 20, 700:
        pairs, same = np.reshape(photos[:n], (-1, 2)), np.arange(n // 2) % 2
        row(
            f"`PairClassifier`, fit {n // 2} pairs",
            partial(skface.PairClassifier(model).fit, pairs, same),
            ("describing their photos", partial(model.transform, photos[:n])),
        )
    explain = skface.MatchDisplay.from_estimator
    row("`MatchDisplay`", lambda: explain(model, *photos[:2], ax=Figure().subplots()))


def bob_isv_seconds(protocol):
    """Time the statistics of Bob's ISV recipe, scaled up from ten images."""
    from bob_isv import blocks, bob_machine

    windows = make_pipeline(skface.FaceNormalizer(), skface.TanTriggs()).fit_transform(
        protocol.X[:10]
    )
    bags = [blocks(window) for window in windows]
    ubm = bob_machine(skface.GMMUBMVerifier(512, max_iter=2).fit_background(bags).ubm_)
    return seconds(lambda: [ubm.acc_stats(bag) for bag in bags]) * len(protocol.X) / 10


def systems(faces):
    protocol = muct(faces)
    default = skface.make_recipe()
    ours = measure(partial(skface.evaluate, default, protocol))
    row(
        "`supervector` on muct, `evaluate`",
        ours,
        ("Bob's ISV, its statistics alone", bob_isv_seconds(protocol), 1),
    )
    for name in "gmm-80x64", "sface":
        job = partial(skface.evaluate, skface.make_recipe(name), protocol)
        row(f"`{name}` on muct, `evaluate`", job)

    default.fit(*protocol.train).calibrate(*protocol.evaluation)
    face = protocol.test[0][0]
    face = skface.Face(face.pixels(), face.right_eye, face.left_eye)
    window = np.zeros((112, 112, 3), np.uint8)
    peer = (
        "OpenCV's SFace, the network alone",
        partial(opencv_recognizer().feature, window),
    )
    row("Verify one face, given its eyes", partial(default.verify, [face], "001"), peer)
    row("Identify it among 200", partial(default.identify, [face]), peer)


def commands(faces):
    def command(name, *arguments, repeats=1, peers=()):
        row(name, run_python("-m", "skface", *arguments, repeats=repeats), *peers)

    floor = [("`import sklearn`", run_python("-c", "import sklearn", repeats=3)[0])]
    protocol = faces / "protocols/muct.csv"
    with tempfile.TemporaryDirectory() as name:
        out, people = Path(name), sorted((faces / "muct").glob("???"))
        gallery, photo = out / "gallery", out / "photo.jpg"
        small = Image.open(load_images(people[0])[0].image).convert("RGB")
        small.resize((3000, 4000), Image.BICUBIC).save(photo, quality=92)
        command("`--help`", "--help", repeats=3, peers=floor)
        command("`evaluate` muct, `supervector`", "evaluate", protocol)
        command("The same with `--out`", "evaluate", protocol, "--out", out)
        command(
            "`metrics`, 153,000 trials",
            "metrics",
            out / "scores-evaluation.csv",
            out / "scores-test.csv",
            repeats=3,
            peers=floor,
        )
        command(
            "`compare`, 12 megapixels", "compare", photo, photo, repeats=3, peers=floor
        )
        command("`enroll`, a new gallery of 20 people", "enroll", gallery, *people[:20])
        command("`enroll`, one more", "enroll", gallery, people[20], peers=floor)
        command(
            "`verify`, 12 megapixels",
            "verify",
            gallery,
            people[0].name,
            photo,
            repeats=3,
            peers=floor,
        )
        command(
            "`identify`, 12 megapixels",
            "identify",
            gallery,
            photo,
            repeats=3,
            peers=floor,
        )
        command("`list`", "list", gallery, repeats=3, peers=floor)
        command("`remove`", "remove", gallery, people[20].name, peers=floor)


def scale(faces):
    """Drawn faces. The ratio is how much faster than proportional the larger job is."""
    X, y = make_faces(2000, 4, random_state=0)
    enrolled = np.arange(len(X)) % 4 > 0
    for name in "gmm-80x64", "supervector":
        model, times = skface.make_recipe(name), []
        for n in 600, 6000:
            fit = measure(partial(model.fit, X[enrolled][:n], y[enrolled][:n]))
            times.append((fit, measure(partial(model.score_samples, X[:800:4]))))
        jobs = "fit 2,000 clients", "score 200 probes x 2,000"
        for job, small, large in zip(jobs, *times, strict=True):
            row(f"`{name}`, {job}", large, ("200 clients, times 10", small[0], 10))
