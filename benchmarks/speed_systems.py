"""Whole systems: through each interface, on one core, and at ten times the size."""

import importlib.util
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from speed_parts import dct_mod2, mlp_job, muct, sklearn_em_seconds, sklearn_scores
from timing import measure, row, run_python, seconds

import skface
from skface._parallel import using_jobs
from skface.datasets import load_images, make_faces
from skface.mixture import em_step


def cores(faces):
    protocol = muct(faces)
    (X, y), bags = protocol.train, dct_mod2(protocol.train[0])
    gmm = skface.GMMUBMVerifier(512, random_state=0).fit(bags, y)
    extended = skface.make_recipe("gmm-80x64-extended").set_params(
        verifier__ubm=gmm.ubm_
    )
    mlp, windows, labels = mlp_job(protocol, (80, 64), 128, 8)
    small, *small_data = mlp_job(protocol, (40, 32), 32, 40)
    vectors, default = np.vstack(bags), skface.make_recipe().fit(X, y)
    probes = protocol.X[protocol.splits != "train"]
    probe_bags = dct_mod2(probes)
    jobs = {
        "EM iteration": lambda: em_step(gmm.ubm_, vectors, 1e-6),
        "Extended enrolment, 20 clients": lambda: extended.fit(X[:60], y[:60]),
        "GMM scoring, 1,760 x 200": lambda: gmm.score_samples(probe_bags),
        "`default` scoring, 1,760 x 200": lambda: default.score_samples(probes),
        "MLP training, 80x64": lambda: mlp.enroll(windows, labels),
        "MLP training, 40x32": lambda: small.enroll(*small_data),
    }
    for name, job in jobs.items():
        with using_jobs(1):
            alone = seconds(job, budget=5)
        row(name, (seconds(job, budget=5), measure(job)[1]), ("one core", alone))


def bob_isv_seconds(protocol):
    """Time the statistics of Bob's ISV recipe, scaled up from ten images."""
    from bob_isv import blocks, bob_machine

    windows = make_pipeline(skface.FaceNormalizer(), skface.TanTriggs()).fit_transform(
        protocol.X[:10]
    )
    bags = [blocks(window) for window in windows]
    ubm = bob_machine(skface.GMMUBMVerifier(512, max_iter=2).fit_background(bags).ubm_)
    return seconds(lambda: [ubm.acc_stats(bag) for bag in bags]) * len(protocol.X) / 10


def dlib_descriptor():
    import dlib

    package = importlib.util.find_spec(
        "face_recognition_models"
    ).submodule_search_locations[0]
    return dlib.face_recognition_model_v1(
        f"{package}/models/dlib_face_recognition_resnet_model_v1.dat"
    ).compute_face_descriptor


def systems(faces):
    protocol = muct(faces)
    default = skface.make_recipe()
    ours = measure(partial(skface.evaluate, default, protocol))
    row(
        "`default` on muct, `evaluate`",
        ours,
        ("Bob's ISV, its statistics alone", bob_isv_seconds(protocol), 1),
    )
    plain = make_pipeline(*default.features.named_steps.values(), default.verifier)
    row("The same parts in a plain Pipeline", partial(skface.evaluate, plain, protocol))

    default.fit(*protocol.train).calibrate(*protocol.evaluation)
    face = protocol.test[0][0]
    face = skface.Face(face.pixels(), face.right_eye, face.left_eye)
    chip = np.dstack(
        [
            (255 * skface.FaceNormalizer((150, 150)).fit_transform([face])[0]).astype(
                np.uint8
            )
        ]
        * 3
    )
    dlib = "dlib's ResNet", seconds(partial(dlib_descriptor(), chip))
    row("Verify one face, given its eyes", partial(default.verify, [face], "001"), dlib)
    row("Identify it among 200", partial(default.identify, [face]), dlib)

    gmm = make_pipeline(
        skface.FaceNormalizer(), skface.DCTMod2(), skface.GMMUBMVerifier(random_state=0)
    )
    bags = dct_mod2(protocol.train[0])

    def sklearn_seconds(n_gaussians, n_probes):
        """EM and scoring alone: scikit-learn has no features and no MAP adaptation."""
        model = (
            clone(gmm[-1])
            .set_params(n_gaussians=n_gaussians)
            .fit(bags, protocol.train[1])
        )
        em = sklearn_em_seconds(model.ubm_, np.vstack(bags))
        return (
            model.n_iter_ * em
            + seconds(lambda: sklearn_scores(model, bags, 2)) * 100 * n_probes / 600
        )

    row(
        "GMM Pipeline on muct, `evaluate`",
        partial(skface.evaluate, gmm, protocol),
        ("scikit-learn", sklearn_seconds(512, 1760), 1),
    )
    peer = "scikit-learn", sklearn_seconds(64, 800) + sklearn_seconds(256, 800), 1
    for n_jobs in (None, 2):
        grid = {"gmmubmverifier__n_gaussians": [64, 256]}
        search = GridSearchCV(gmm, grid, cv=protocol.cv, refit=False, n_jobs=n_jobs)
        row(
            f"`GridSearchCV` of it, 64 and 256 Gaussians, `n_jobs={n_jobs}`",
            partial(search.fit, *protocol.development),
            peer,
        )


def commands(faces):
    def command(name, *arguments, repeats=1, peers=()):
        row(name, run_python("-m", "skface", *arguments, repeats=repeats), *peers)

    floor = [("`import sklearn`", run_python("-c", "import sklearn", repeats=7)[0])]
    protocol = faces / "protocols/muct.csv"
    with tempfile.TemporaryDirectory() as name:
        out, people = Path(name), sorted((faces / "muct").glob("???"))
        gallery, photo = out / "gallery", out / "photo.jpg"
        small = Image.open(load_images(people[0])[0].image).convert("RGB")
        small.resize((3000, 4000), Image.BICUBIC).save(photo, quality=92)
        command("`--help`", "--help", repeats=7, peers=floor)
        command(
            "`evaluate` muct, `gmm-80x64`",
            "evaluate",
            protocol,
            "--recipe",
            "gmm-80x64",
        )
        command("`evaluate` muct, `default`", "evaluate", protocol)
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
            "`reproduce thomaz1998` orl",
            "reproduce",
            "thomaz1998",
            faces / "orl",
            "--out",
            out,
        )
        command("`enroll`, a new gallery of 20 people", "enroll", gallery, *people[:20])
        command("`enroll`, one more", "enroll", gallery, people[20], peers=floor)
        command(
            "`verify`, 12 megapixels",
            "verify",
            gallery,
            people[0].name,
            photo,
            repeats=7,
            peers=floor,
        )
        command(
            "`identify`, 12 megapixels",
            "identify",
            gallery,
            photo,
            repeats=7,
            peers=floor,
        )
        command("`list`", "list", gallery, repeats=7, peers=floor)
        command("`remove`", "remove", gallery, people[20].name, peers=floor)


def write_synthetic(folder, n_clients):
    """Write drawn faces in muct's proportions; return the protocol's file."""
    n_people = n_clients * 276 // 200
    lines = ["path,subject,split,right_eye_x,right_eye_y,left_eye_x,left_eye_y"]
    for i, (face, person) in enumerate(
        zip(*make_faces(n_people, 10, random_state=0), strict=True)
    ):
        split = "evaluation" if i < 11 * n_clients else "test"
        if i < 10 * n_clients:
            split = (["train"] * 3 + ["evaluation"] * 3 + ["test"] * 2 + [None] * 2)[
                i % 10
            ]
        if split:
            Image.fromarray(face.image).save(folder / f"{i}.pgm")
            lines.append(
                ",".join(
                    map(
                        str,
                        [f"{i}.pgm", person, split, *face.right_eye, *face.left_eye],
                    )
                )
            )
    (folder / "protocol.csv").write_text("\n".join(lines))
    return folder / "protocol.csv"


def scale(faces):
    """The ratio is how much faster than proportional the larger job runs."""
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        files = write_synthetic(Path(small), 200), write_synthetic(Path(large), 2000)
        for recipe in ("gmm-80x64", "default"):
            fits, scorings = [], []
            for file in files:
                protocol, model = (
                    skface.datasets.load_protocol(file),
                    skface.make_recipe(recipe),
                )
                fits.append(measure(partial(model.fit, *protocol.train)))
                scorings.append(
                    measure(partial(model.score_samples, protocol.test[0][:960]))
                )
            row(
                f"`{recipe}`, fit 2,000 clients",
                fits[1],
                ("200 clients, times 10", fits[0][0], 10),
            )
            row(
                f"`{recipe}`, score 960 probes x 2,000",
                scorings[1],
                ("200 clients, times 10", scorings[0][0], 10),
            )
            runs = [
                run_python("-m", "skface", "evaluate", file, "--recipe", recipe)
                for file in files
            ]
            row(
                f"`skface evaluate`, `{recipe}`, 2,000 clients",
                runs[1],
                ("200 clients, times 10", runs[0][0], 10),
            )
