import shutil

import numpy as np
import pytest

from skface import EmbeddingVerifier, FaceVerifier, Gallery
from skface.datasets import make_faces
from skface.verification import OperatingPoint


@pytest.fixture(scope="session")
def people():
    X, y = make_faces(30, 4, random_state=1)
    return X.reshape(30, 4), y.reshape(30, 4)


@pytest.fixture(scope="session")
def original(people, tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("gallery") / "gallery")
    X, y = (a[:12, :3].ravel() for a in people)
    assert gallery.enroll(X, y, "supervector", eyes="given").created
    return gallery.path


@pytest.fixture
def trained(original, tmp_path):
    """Twelve drawn people, with a trained recipe."""
    return Gallery(shutil.copy(original, tmp_path))


@pytest.fixture
def folder(people, tmp_path, write_people):
    return write_people(tmp_path / "people", *(a.ravel() for a in people), eyes=True)


@pytest.fixture
def shots():
    """Return noisy vectors of people, and their names."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(3000, 64))

    def shoot(people, n=1, common=0.0):
        people = np.repeat(people, n)
        X = (
            centres[people]
            + common * centres[-1]
            + rng.normal(0, 0.5, (len(people), 64))
        )
        return X.astype(np.float32), [f"person {i:04d}" for i in people]

    return shoot


@pytest.fixture
def recipe():
    """A stand-in for a pretrained recipe: vectors, and a curve from score to FAR."""
    model = FaceVerifier(None, EmbeddingVerifier()).without_people()
    fars = np.geomspace(0.5, 1e-9, 30)
    scores = 0.02 + np.sqrt(-2 * np.log(2 * fars) / 64)
    model.operating_point_ = OperatingPoint.from_curve(scores, np.log(fars), 0.01)
    return model


@pytest.fixture
def gallery(tmp_path, recipe, shots):
    """Twenty people's vectors."""
    gallery = Gallery(tmp_path / "vectors")
    gallery.enroll(*shots(range(20), 3), recipe)
    return gallery


@pytest.fixture
def gt(pretrained):
    """Each person's photos."""
    folders = sorted((pretrained / "faces/gt").glob("s*"))
    return [sorted(folder.iterdir()) for folder in folders]
