import json
import subprocess
import sys

import numpy as np
import pytest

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
        == 5
    )

    files = out / "scores-evaluation.csv", out / "scores-test.csv"
    again = json.loads(cli("metrics", *files, "--out", tmp_path / "again", "--json")[1])
    assert (again["threshold"], again["test"]["hter"]) == (
        result["threshold"],
        result["test"]["hter"],
    )
    assert (tmp_path / "again/epc.png").exists()

    before = [file.read_bytes() for file in files]
    assert cli("metrics", *files[::-1], "--out", out)[0] == 0
    assert [file.read_bytes() for file in files] == before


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
