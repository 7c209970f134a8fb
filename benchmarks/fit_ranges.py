"""Make skface/networks/sface-ranges.npz: the range of each of SFace's channels.

python benchmarks/fit_ranges.py FACES

The faces are FairFace's (Kärkkäinen and Joo 2021, CC BY 4.0), and degraded copies of
half of them. Run fit_population.py afterwards.
"""

import sys
from pathlib import Path

import numpy as np

from skface import FaceDetector
from skface.alignment import degraded_photo
from skface.features._embedder import _window
from skface.networks import _graph, _integers, network_file

OUT = Path(__file__).parents[1] / "skface/networks/sface-ranges.npz"
# The share of faces for which a channel is nowhere clipped. It gave the highest cosine
# with float32's vectors, of 0.7, 0.9, 0.99, 0.997 and 1.
SHARE = 0.997


def extremes(tensors):
    """Return the least and the greatest value of each channel."""
    channels = [tensor.reshape(tensor.shape[1], -1) for tensor in tensors.values()]
    return np.vstack(
        [np.column_stack([c.min(axis=1), c.max(axis=1)]) for c in channels]
    )


if __name__ == "__main__":
    photos = sorted(Path(sys.argv[1], "fairface").rglob("*.jpg"))[::8]
    faces = [face for photo in photos for face in FaceDetector().detect(photo)[:1]]
    faces += [degraded_photo(face, seed) for seed, face in enumerate(faces[::2])]
    network = _graph.read(network_file("sface"))
    run = _integers.evaluator(network, _integers.activations(network.graph))
    inputs = (np.float32(_window(face).transpose(2, 0, 1)[None]) for face in faces)
    least, greatest = np.array([extremes(run(x)) for x in inputs]).T
    bounds = np.quantile(least, 1 - SHARE, axis=1), np.quantile(greatest, SHARE, axis=1)
    np.savez_compressed(OUT, ranges=np.float16(bounds).T)
