import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from skface.datasets import make_faces, make_protocol

from .networks.test_networks import write_embedder

ROOT = Path(__file__).parents[1]


def examples(page, language):
    fence = rf"```{language}\n(.*?)```"
    return "\n".join(re.findall(fence, page.read_text("utf-8"), re.DOTALL))


def pages(language):
    found = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    return [pytest.param(p, id=p.name) for p in found if examples(p, language)]


@pytest.mark.parametrize("page", pages("python"))
def test_offline_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile(examples(page, "python"), page, "exec"), {})
    plt.close("all")


@pytest.mark.parametrize("page", pages("py"))
def test_examples_with_photos_run(page, pretrained, tmp_path, monkeypatch):
    """Fences marked `py` need the networks, and files that stand for the reader's."""
    monkeypatch.chdir(tmp_path)
    for name, photo in {
        "beach": "s01/01",
        "passport": "s01/09",
        "party": "s02/01",
    }.items():
        shutil.copy(pretrained / f"faces/gt/{photo}.jpg", f"{name}.jpg")
    write_embedder(tmp_path / "w600k_r50.onnx")
    protocol = make_protocol(*make_faces(25, 9, random_state=0))
    exec(compile(examples(page, "py"), page, "exec"), {"protocol": protocol})
