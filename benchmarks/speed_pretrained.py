"""The pretrained path beside OpenCV on the same networks, and large galleries."""

import os
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import onnx
from PIL import Image
from sklearn.cluster import AgglomerativeClustering
from timing import measure, on_threads, row, run_python, seconds

import skface
from skface.gallery._file import writing
from skface.networks import network_file


def opencv_recognizer():
    """OpenCV refuses the file until its weights are no longer listed as inputs."""
    network = onnx.load(network_file("sface"))
    del network.graph.input[1:]
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(network, path := f"{folder}/sface.onnx")
        return cv2.FaceRecognizerSF.create(path, "")


def opencv_copies():
    """Return a function from a file to a vector, with the networks once per core."""
    yunet = str(network_file("yunet"))
    idle = [
        (cv2.FaceDetectorYN.create(yunet, "", (320, 320), 0.6), opencv_recognizer())
        for _ in range(os.cpu_count())
    ]

    def vector(path):
        detector, recognizer = networks = idle.pop()
        image = cv2.imread(str(path))
        detector.setInputSize(image.shape[1::-1])
        found = detector.detect(image)[1]
        if found is not None:
            found = recognizer.feature(recognizer.alignCrop(image, found[0]))
        idle.append(networks)
        return found

    return vector


def networks(faces):
    cv2.setNumThreads(1)
    model, vector = skface.make_recipe("sface"), opencv_copies()
    peer = "OpenCV, a copy per core"

    def compare(name, photos, parts, *others):
        model.transform(photos[:2])
        times = [
            (measure(partial(model.transform, photos)), seconds(parts))
            for _ in range(3)
        ]
        ours, theirs = map(min, zip(*times, strict=True))
        row(name, ours, (peer, theirs), *others)

    photos = sorted(faces.glob("lfw/*/*.jpg"))[::30][:256]
    windows = np.zeros((len(photos), 112, 112, 3), np.uint8)
    network = "SFace alone", partial(skface.FaceEmbedder().transform, windows)
    compare("256 LFW files to vectors", photos, on_threads(vector, photos), network)
    with tempfile.TemporaryDirectory() as folder:
        large = [Path(folder, f"{i}.jpg") for i in range(4)]
        for path, source in zip(large, sorted(faces.glob("gt/*/01.jpg")), strict=False):
            # With a camera's noise, the files are of a real size: about 3 MB.
            pixels = np.asarray(Image.open(source).resize((4000, 3000)), np.float32)
            pixels += np.random.default_rng(0).normal(0, 4, (3000, 4000, 1))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)
        job = on_threads(vector, large, 1)
        compare("Four 12-megapixel JPEGs to vectors", large, job)


def filled_gallery(path, photo, n_people):
    """One real face, and then random vectors, written straight into the file."""
    model = skface.make_recipe("sface").without_people()
    skface.Gallery(path).enroll([photo], ["first"])
    vectors = np.random.default_rng(0).normal(size=(n_people, 128)).astype(np.float32)
    with writing(path) as store:
        for i, template in enumerate(model.verifier_.prepare(vectors)):
            key = f"{os.urandom(12).hex()}@125,115,42"
            store.add_face(store.add_person(f"Person number {i}"), key, template)
        store.touch()
    return vectors


def gallery(faces):
    photos, number = sorted(faces.glob("lfw/*/*_0001.jpg")), count(1)
    model = skface.make_recipe("sface")

    def add(gallery):
        i = next(number)
        gallery.enroll([photos[i]], [f"Newcomer {i}"])

    with tempfile.TemporaryDirectory() as folder:
        small, large = (skface.Gallery(Path(folder, name)) for name in "ab")
        filled_gallery(small.path, photos[0], 100)
        vectors = filled_gallery(large.path, photos[0], 100_000)
        add(large)  # The first change measures the rates.

        def median(job):
            return np.median([seconds(job, budget=1e-9) for _ in range(15)])

        def with_memory(job):
            return median(job), measure(job)[1]

        bare = median(lambda: vectors @ vectors[0])
        bare += median(partial(model.transform, photos[:1]))
        job = partial(large.identify, photos[:1])
        row(
            "`identify` among 100,000",
            with_memory(job),
            ("the product and the networks", bare),
        )
        peer = "to 100 people", median(partial(add, small))
        row("Add a person", with_memory(partial(add, large)), peer)
        row("Open it", lambda: skface.Gallery(large.path).summary())
        row(
            "The command `identify`",
            run_python("-m", "skface", "identify", large.path, photos[0]),
        )
        row("Remove a person", lambda: large.remove(f"Person number {next(number)}"))
        print(
            f"\nThe file takes {large.path.stat().st_size / 100_000:.0f} bytes a face."
        )


def clusters(faces):
    rng = np.random.default_rng(0)
    person = rng.zipf(1.3, 50_000) % 20_000
    vectors = rng.normal(size=(20_000, 128))[person] + rng.normal(0, 0.7, (50_000, 128))
    vectors = vectors.astype(np.float32)
    row("50,000 vectors", partial(skface.FaceClusterer().fit, vectors))
    peer = AgglomerativeClustering(
        None, metric="cosine", linkage="average", distance_threshold=0.57
    )
    row(
        "8,000 vectors",
        partial(skface.FaceClusterer().fit, vectors[:8000]),
        ("`AgglomerativeClustering`", partial(peer.fit, vectors[:8000])),
    )
