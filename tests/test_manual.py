import csv
import re
import shlex
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import onnx
import pytest

from skface import evaluate, make_recipe
from skface.metrics import save_scores

from .library.test_video import write_video

ROOT = Path(__file__).parents[1]
NAMES = ["Ada", "Bob", "Robert", *"CDEFGHIJKL"]


def fences(page, language):
    return re.findall(rf"```({language})\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def pages(language):
    found = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    return [pytest.param(p, id=p.name) for p in found if fences(p, language)]


@pytest.mark.parametrize("page", pages("python"))
def test_offline_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(text for _, text in fences(page, "python"))
    exec(compile(code, page, "exec"), {})
    plt.close("all")


def write_csv(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


@pytest.fixture(scope="module")
def home(shared, protocol, tmp_path_factory):
    """Files that stand for the reader's."""
    home = tmp_path_factory.mktemp("home")
    gt = [sorted(person.iterdir()) for person in sorted(shared.glob("faces/gt/s*"))]
    for name, shot in {"beach": 4, "passport": 8, "a": 5, "b": 6, "new": 7}.items():
        copy(gt[0][shot], home / f"{name}.jpg")
    copy(gt[1][9], home / "party.jpg")
    copy(gt[30][0], home / "others/1.jpg")
    write_video(home / "party.mp4", gt, [(0, 1, 0, 0.1, 0.1)], (640, 480))
    network = onnx.load(next(shared.glob("models/*sface*.onnx")))
    network.doc_string = "Another file, which skface knows nothing of."
    onnx.save(network, home / "w600k_r50.onnx")

    rows = []
    for person, name in enumerate(NAMES):
        for shot, split in enumerate(["train", "train", "evaluation", "test"]):
            camera = ["indoor", "outdoor"][person % 2]
            path = f"lab/{camera}/{name}-{shot}.jpg"
            for target in f"photos/{name}/{shot}.jpg", path:
                copy(gt[person][shot], home / target)
            split = split if person < 9 else ["evaluation", "test"][person < 11]
            rows.append([path, name, split, "fm"[person % 3 > 0]])
    write_csv(home / "protocol.csv", "path subject split sex", rows)
    shutil.copytree(home / "lab", home / "Pictures")

    lines, pairs = ["10 1"], []
    for fold in range(10):
        for person in 2 * fold, 2 * fold + 1:
            for shot in 1, 2:
                copy(gt[person][shot], home / f"lfw/p{person}/p{person}_000{shot}.jpg")
        a, b = f"p{2 * fold}", f"p{2 * fold + 1}"
        lines += [f"{a} 1 2", f"{a} 1 {b} 2"]
        pairs += [
            [f"lfw/{a}/{a}_0001.jpg", f"lfw/{c}/{c}_0002.jpg", int(a == c), fold // 2]
            for c in (a, b)
        ]
    (home / "lfw/pairs.txt").write_text("\n".join(lines))
    write_csv(home / "pairs.csv", "path_a path_b same fold", pairs)

    strangers = sorted(shared.glob("faces/lfw/*/*_0001.jpg"))[:210]
    for photo in strangers:
        copy(photo, home / "strangers" / photo.name)
    labels = [[p.name, i % 2, "fm"[i % 3 > 0]] for i, p in enumerate(strangers)]
    write_csv(home / "strangers/labels.csv", "path age sex", labels)

    result = evaluate(make_recipe("gmm-40x32"), protocol)
    for name in "scores-evaluation", "a-dev", "b-dev":
        save_scores(result.evaluation.trials, home / f"{name}.csv")
    for name in "scores-test", "a-eval", "b-eval":
        save_scores(result.test.trials, home / f"{name}.csv")
    return home


def name_the_clusters():
    """Do what the reader does in the browser."""
    with Path("sorted/clusters.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    named = [
        [cluster, NAMES[int(cluster)], Path("sorted", path).resolve(), *box]
        for cluster, _, path, *box in rows
    ]
    write_csv(Path("names.csv"), " ".join(header), named)


@pytest.mark.parametrize("page", pages("py|sh"))
def test_examples_with_photos_run(page, pretrained, home, cli, tmp_path, monkeypatch):
    """Fences marked `py` or `sh` need the networks, and the reader's files."""
    monkeypatch.chdir(shutil.copytree(home, tmp_path / "home"))
    variables = {}
    for language, text in fences(page, "py|sh"):
        if language == "py":
            exec(compile(text, page, "exec"), variables)
            continue
        for line in text.splitlines():
            if "names.csv" in line:
                name_the_clusters()
            program, *arguments = shlex.split(line, comments=True)
            code, output, errors = cli(*arguments)
            assert (program, code) == ("skface", 0), f"{line}\n{output}\n{errors}"
