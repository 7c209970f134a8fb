import os
import sys
from pathlib import Path

import matplotlib
import pooch
import pytest
from hypothesis import settings

from skface.cli import main
from skface.datasets import make_faces, make_protocol
from skface.networks import _files

matplotlib.use("agg")
settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder with the real faces and scores."""
    folder = Path(os.environ.get("SKFACE_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "faces").is_dir():
        pytest.skip("needs real faces: set SKFACE_SHARED to a folder that has faces/")
    return folder


@pytest.fixture(autouse=True, scope="session")
def no_downloads(tmp_path_factory):
    """A test that asks for a published network fails, unless it is `pretrained`."""

    def local(fetch):
        def refuse(url, *args, **kwargs):
            if not url.startswith("http://127.0.0.1:"):
                pytest.fail(f"a test would download {url}")
            return fetch(url, *args, **kwargs)

        return refuse

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKFACE_DATA", str(tmp_path_factory.mktemp("data")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(pooch, "retrieve", local(pooch.retrieve))
        patch.setattr(_files, "download", local(_files.download))
        yield


@pytest.fixture
def pretrained(shared, monkeypatch):
    """The same folder, with its networks in use."""
    if not (shared / "models").is_dir():
        pytest.skip("needs the networks: put them in $SKFACE_SHARED/models")
    monkeypatch.setenv("SKFACE_DATA", str(shared))
    return shared


@pytest.fixture(scope="session")
def faces():
    return make_faces(12, 6, random_state=0)


@pytest.fixture(scope="session")
def protocol(faces):
    return make_protocol(*faces)


@pytest.fixture(scope="session")
def write_people():
    """Write faces as one folder per person, with their eyes if asked."""
    from PIL import Image

    def write(root, X, y, eyes=False):
        for i, (face, name) in enumerate(zip(X, y, strict=True)):
            path = root / name / f"{i}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(face.image).save(path)
            if eyes:
                numbers = map(str, face.right_eye + face.left_eye)
                path.with_suffix(".pos").write_text(" ".join(numbers))
        return root

    return write


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line; return its exit code, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["skface", *map(str, arguments)])
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def ax():
    from matplotlib.figure import Figure

    return Figure().subplots()
