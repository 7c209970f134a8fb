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
from sklearn.datasets import load_sample_images
from timing import measure, on_threads, row, row_in_turns, run_python, seconds

import skface
from skface.gallery._file import writing
from skface.gallery._sources import Source
from skface.networks import network_file


def opencv_recognizer():
    """OpenCV refuses the file until its weights are no longer listed as inputs."""
    network = onnx.load(network_file("sface"))
    del network.graph.input[1:]
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(network, path := f"{folder}/sface.onnx")
        return cv2.FaceRecognizerSF.create(path, "")


class OpenCV:
    """Its detector and its recogniser, on the same networks."""

    def __init__(self):
        yunet = str(network_file("yunet"))
        self.detector = cv2.FaceDetectorYN.create(yunet, "", (320, 320), 0.6)
        self.recognizer = opencv_recognizer()

    def every_face(self, image, most=None):
        self.detector.setInputSize(image.shape[1::-1])
        faces = self.detector.detect(image)[1]
        return [
            self.recognizer.feature(self.recognizer.alignCrop(image, face))
            for face in ([] if faces is None else faces[:most])
        ]


def large_photos(faces, folder):
    """Write 12-megapixel portraits, and as many photos with no face."""
    portraits = [np.asarray(Image.open(p)) for p in sorted(faces.glob("gt/*/02.jpg"))]
    scenes = [*load_sample_images().images, portraits[5][:, :130], portraits[6][:60]]
    paths = [Path(folder, f"{i}.jpg") for i in range(8)]
    for path, source in zip(paths, portraits[:4] + scenes, strict=True):
        # With a camera's noise, the files are of a real size: about 3 MB.
        pixels = np.asarray(Image.fromarray(source).resize((4000, 3000)), np.float32)
        pixels += np.random.default_rng(0).normal(0, 4, (3000, 4000, 1))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)
    return paths[:4], paths[4:]


def networks(faces):
    cv2.setNumThreads(1)
    model, idle = skface.make_recipe("sface"), [OpenCV() for _ in range(os.cpu_count())]

    def opencv(photos, flag=cv2.IMREAD_COLOR):
        def vector(path):
            copy = idle.pop()
            copy.every_face(cv2.imread(str(path), flag), most=1)
            idle.append(copy)

        return on_threads(vector, photos, 1)

    def compare(name, photos, peers):
        job = partial(model.transform, photos, no_face="nan")
        row_in_turns(name, job, peers)

    photos = sorted(faces.glob("lfw/*/*.jpg"))[::30][:256]
    floats = skface.make_recipe("sface").set_params(features__precision="float32")
    peers = {
        "OpenCV, a copy per core": opencv(photos),
        '`precision="float32"`': partial(floats.transform, photos),
    }
    compare("256 LFW files to vectors", photos, peers)
    with tempfile.TemporaryDirectory() as folder:
        portraits, scenes = large_photos(faces, folder)
        peers = {"OpenCV at full size": opencv(portraits)}
        compare("Four 12-megapixel portraits", portraits, peers)
        peers = {"the four portraits": partial(model.transform, portraits)}
        job = partial(model.without_people().read, model.validate(scenes))
        row("Four 12-megapixel photos with no face", job, *peers.items())
        mixed = portraits + scenes
        peers = {"OpenCV at a quarter size": opencv(mixed, cv2.IMREAD_REDUCED_COLOR_4)}
        compare("All eight", mixed, peers)


def filled_gallery(path, photo, n_people):
    """One real face, and then random vectors, written straight into the file."""
    model = skface.make_recipe("sface").without_people()
    skface.Gallery(path).enroll([photo], ["first"])
    vectors = np.random.default_rng(0).normal(size=(n_people, 128)).astype(np.float32)
    with writing(path, []) as store:
        for i, template in enumerate(model.verifier_.prepare(vectors)):
            key = f"{os.urandom(12).hex()}@125,115,42"
            store.add_face(
                store.add_person(f"Person number {i}"), Source(key), template
            )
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
            run_python("-m", "skface", "identify", large.path, photos[0], repeats=3),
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
