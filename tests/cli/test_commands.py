import json
import subprocess
import sys

import numpy as np
import pytest

import skface
from skface.cli._experiments import RECIPE_NAMES
from skface.datasets import make_faces
from skface.recipes import RECIPES

QUICK = "--recipe", "gmm-40x32"


def imported(code):
    script = f"import sys, atexit; atexit.register(lambda: print(*sys.modules)); {code}"
    done = subprocess.run(
        [sys.executable, "-c", script, "--help"],
        capture_output=True,
        check=True,
        text=True,
    )
    return set(done.stdout.split())


def test_imports_are_light():
    assert not imported("from skface.cli import main; main()") & {"sklearn", "numpy"}
    heavy = {"matplotlib", "typer", "cv2", "dask", "pooch", "jinja2"}
    assert not imported("from skface import *") & heavy


def test_synthetic_results_say_so(cli):
    code, out, _ = cli("evaluate", "synthetic", *QUICK)
    result = json.loads(cli("evaluate", "synthetic", *QUICK, "--json")[1])
    assert code == 0
    assert "synthetic" in out.splitlines()[0]
    assert result["synthetic"]
    low, high = result["test"]["intervals"]["hter"]
    assert 0 < low < result["test"]["hter"] < high < 0.5
    assert f"{result['test']['hter']:.2%} ({low:.2%} to {high:.2%})" in out


def test_a_report_keeps_names_as_text_and_its_scores_read_back(
    cli, faces, write_people, tmp_path
):
    names = [f"<b>$x_{{{name[-2:]}$ =1+1" for name in faces[1]]
    folder, out = (
        write_people(tmp_path / "$a_{$", faces[0], names, eyes=True),
        tmp_path / "out",
    )
    grid = (
        "--grid",
        "n_gaussians=2,8",
        "--grid",
        "shape=(24,20)",
        "--grid",
        "top_c=none",
    )
    result = json.loads(
        cli("evaluate", folder, *QUICK, *grid, "--out", out, "--json")[1]
    )
    assert result["eyes"] == "given"
    assert result["evaluation"]["eer"] == pytest.approx(
        min(t["eer"] for t in result["search"])
    )
    assert json.loads((out / "results.json").read_text()) == result
    page = (out / "report.html").read_text("utf-8")
    assert "&lt;b&gt;$x_{" in page
    assert "<b>" not in page
    assert (
        page.count("src=")
        == page.count('src="data:image/png')
        > len(list(out.glob("*.png")))
        == 6
    )

    files = out / "scores-evaluation.csv", out / "scores-test.csv"
    again = json.loads(cli("metrics", *files, "--out", tmp_path / "again", "--json")[1])
    assert (again["threshold"], again["test"]["hter"]) == (
        result["threshold"],
        result["test"]["hter"],
    )
    assert (tmp_path / "again/epc.png").exists()

    before = [file.read_bytes() for file in files]
    assert cli("metrics", *files[::-1], "--out", out)[0] == 2
    assert "results.json would be lost" in cli("metrics", files[1], "--out", out)[2]
    assert [file.read_bytes() for file in files] == before


def test_the_help_names_every_recipe():
    assert set(RECIPE_NAMES) >= set(RECIPES) - {"default"}


def test_a_saved_model_has_its_threshold_and_serves_as_a_recipe(cli, tmp_path):
    file = tmp_path / "model.skface"
    command = (
        "evaluate",
        "synthetic",
        *QUICK,
        "--save",
        file,
        "--out",
        tmp_path,
        "--json",
    )
    first = json.loads(cli(*command)[1])
    assert cli(*command)[0] == 0
    assert skface.load(file).threshold_ == first["threshold"]
    both = cli("evaluate", "synthetic", *QUICK, "--recipe", file, "--fuse", "--json")[1]
    systems = json.loads(both)["systems"]
    assert list(systems) == ["gmm-40x32", str(file), "fused"]
    assert systems[str(file)]["test"] == first["test"]
    assert (
        "is an input"
        in cli("evaluate", "synthetic", "--recipe", file, "--save", file)[2]
    )
    assert "would be lost" in cli("evaluate", "synthetic", "--save", file)[2]


def test_a_flat_folder_by_group(cli, faces, write_people, tmp_path):
    write_people(tmp_path, faces[0], ["all"] * len(faces[0]), eyes=True)
    for path in list((tmp_path / "all").iterdir()):
        person = int(path.stem) // 6
        path.rename(path.with_stem(f"p{person}-{'fm'[person % 2]}-{path.stem}"))
    (tmp_path / "all/notes.txt").write_text("Not a photo.")
    for suffix in (".png", ".pos"):
        original = tmp_path / f"all/p0-f-0{suffix}"
        original.with_stem("p0-f-copy").write_bytes(original.read_bytes())
    options = "--pattern", r"p(\d+)", "--by", "-(?P<sex>[fm])-"
    code, out, _ = cli("evaluate", tmp_path / "all", *QUICK, *options)
    assert code == 0
    assert "8 clients" in out
    assert "Left out 1 of the images as exact duplicates" in out
    assert "Errors by sex" in out
    inside = "--out", tmp_path / "all/report"
    assert "read as photos" in cli("evaluate", tmp_path / "all", *options, *inside)[2]


@pytest.mark.usefixtures("pretrained")
def test_sface_looks_for_faces_unless_told_they_are_cropped(cli, shared, tmp_path):
    rows = [
        f"{shared}/faces/orl/s{person}/{i}.pgm,{person},{split}\n"
        for person in range(1, 5)
        for i, split in enumerate(["train", "evaluation", "test"], 1)
    ]
    (tmp_path / "orl.csv").write_text("".join(["path,subject,split\n", *rows]))
    command = "evaluate", tmp_path / "orl.csv", "--recipe", "sface", *QUICK
    out = cli(*command)[1]
    assert "sface: Eyes: located by FaceDetector" in out
    assert "gmm-40x32: Eyes: none" in out
    assert "\nEyes: none" in cli(*command, "--eyes", "cropped")[1]
    assert "\nEyes: located by FaceDetector" in cli(*command, "--detector", "yunet")[1]


def test_pairs_from_a_csv(cli, faces, write_people, tmp_path):
    write_people(tmp_path, *faces)
    files = [f"{name}/{i}.png" for i, name in enumerate(faces[1])]
    rows = [
        f"{files[i]},{files[j]},{int(j == i + 1)},{i // 18}\n"
        for i in range(0, 72, 2)
        for j in (i + 1, i - i % 18 + (i + 6) % 18)
    ]
    (tmp_path / "pairs.csv").write_text("".join(["path_a,path_b,same,fold\n", *rows]))
    command = "evaluate", tmp_path / "pairs.csv", *QUICK, "--eyes", "cropped"
    result = json.loads(cli(*command, "--json")[1])
    assert result["accuracy"] == pytest.approx(np.mean(result["fold_accuracies"]))
    assert (result["n_trained"], result["test"]["n_genuine"]) == (36, 36)
    assert f"{result['accuracy']:.2%} ±" in cli(*command)[1]
    assert "two folds to tune on" in cli(*command, "--grid", "n_gaussians=2")[2]


def test_metrics_compares_systems_that_fail_on_different_probes(cli, tmp_path):
    rows = ["a a p 3", "b b q 1", "a c r 2", "b c s 0", "b d t 0"]
    (tmp_path / "one").write_text("\n".join(rows))
    (tmp_path / "two").write_text("\n".join(["b d t nan", *rows[3::-1]]))
    systems = [f"--system={name}={tmp_path / name}" for name in ("one", "two")]
    result = json.loads(cli("metrics", *systems, "--json")[1])
    assert result["systems"]["two"]["no_face"] == ["t"]
    assert "two: There is no score for 1" in cli("metrics", *systems)[1]
    assert cli("metrics")[0] == 2


def test_metrics_without_identities(cli, tmp_path):
    (tmp_path / "scores").write_text("1 3\n1 1\n-1 2\n-1 0\n")
    result = json.loads(
        cli("metrics", tmp_path / "scores", "--out", tmp_path, "--json")[1]
    )
    assert (result["threshold"], result["evaluation"]["eer"]) == (1.5, 0.5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "nowhere: no such file"),
        (["synthetic", "--recipe", "best"], "gmm-80x64"),
        (["synthetic", "--grid", "colour=1"], "'colour' is not among"),
        (["synthetic", *QUICK, "--grid", "n_gaussians=99999"], "n_gaussians=99999"),
        (["synthetic", "--by", "sex"], "'sex' is neither a column"),
        (["synthetic", "--pattern", "(a)"], "--pattern '(a)' is for a folder"),
        (["synthetic", *QUICK, *QUICK], "Two systems are called gmm-40x32"),
        (["synthetic", "--eyes", "cropped", "--detector", "yunet"], "--eyes cropped"),
        (["synthetic", "--save", "nowhere", "--fuse"], "evaluate one system"),
        (["synthetic", "--far", "5"], "far must be a fraction"),
    ],
)
def test_bad_input_exits_with_2(cli, arguments, cause):
    code, out, error = cli("evaluate", *arguments)
    assert (code, out) == (2, "")
    assert cause in error
    assert "Traceback" not in error


def test_a_folder_with_no_faces(cli, write_people, tmp_path):
    from skface import Face

    walls = [Face(np.full((40, 40), i, np.uint8)) for i in range(12)]
    folder = write_people(tmp_path, walls, np.repeat(list("abcd"), 3))
    assert "--eyes cropped" in cli("evaluate", folder, *QUICK)[2]
    assert "No eyes are given" in cli("evaluate", folder, *QUICK, "--eyes", "given")[2]
    assert "cropped" in cli("evaluate", folder, *QUICK, "--eyes", "cropped")[1]


def test_strangers_by_group(cli, write_people, tmp_path):
    X, y = make_faces(60, 1, random_state=0)
    write_people(tmp_path, X, y, eyes=True)
    rows = [f"{name}/{i}.png;{'AB'[i % 2]};{i % 3}" for i, name in enumerate(y)]
    (tmp_path / "people.csv").write_text("\n".join(["Path;Site;Age", *rows]))
    options = "--recipe", "gmm-40x32", "--by", "site", "--by", "site,age", "--far", 0.1
    code, out, _ = cli("evaluate", tmp_path / "people.csv", *options, "--json")
    groups = json.loads(out)["groups"]
    assert (code, list(groups["site"]["far"])) == (0, ["A", "B"])
    assert groups["everybody"]["far"]["all"]["rate"] == pytest.approx(0.1, abs=0.01)
    assert sum(g["n_people"] for g in groups["site"]["far"].values()) == 30
