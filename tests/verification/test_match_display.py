import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import uniform_filter

from skface import Face, MatchDisplay, make_recipe


def covered(face, evidence, pick):
    size = len(evidence) // 4
    inner = uniform_filter(evidence, size)[
        size // 2 : -size // 2, size // 2 : -size // 2
    ]
    top, left = np.unravel_index(pick(inner), inner.shape)
    pixels = face.pixels().copy()
    pixels[top : top + size, left : left + size] = pixels.mean()
    return face.replace(photo=Face(pixels).photo)


@pytest.mark.parametrize("recipe", ["supervector", "gmm-80x64"])
def test_covering_what_agrees_most_costs_most(recipe, protocol, ax):
    if recipe != "supervector":  # It shows its windows, which only such a model takes.
        protocol = protocol.with_samples([face.without_eyes() for face in protocol.X])
    model = make_recipe(recipe).fit(*protocol.train)
    a, b = (
        protocol.train[0][0],
        protocol.test[0][protocol.test[1] == protocol.train[1][0]][0],
    )
    display = MatchDisplay.from_estimator(model, a, b, ax=ax)
    assert display.score == pytest.approx(model.score_pairs([a], [b])[0], abs=1e-4)
    shown = display.faces[0], display.evidence[0]
    most, least = model.score_pairs(
        [covered(*shown, p) for p in (np.argmax, np.argmin)], [b, b]
    )
    assert most < least


def test_the_blocks_ratios_average_to_the_score(protocol, ax):
    model = make_recipe("gmm-40x32").fit(*protocol.train)
    display = MatchDisplay.from_estimator(model, *protocol.train[0][:2], ax=ax)
    # Each of these pixels is the mean of four blocks, and each block counts four times.
    cells = [evidence[4:-4:4, 4:-4:4] for evidence in display.evidence]
    counts = np.outer(*(np.convolve(np.ones(n - 1), [1, 1]) for n in cells[0].shape))
    assert_allclose(
        np.average(np.mean(cells, axis=0), weights=counts), display.score, atol=1e-5
    )


def test_compare_explains(cli, pretrained, tmp_path):
    photos = sorted((pretrained / "faces/gt/s01").iterdir())[:2]
    assert cli("compare", *photos, "--explain", tmp_path / "why.png")[0] == 0
    assert (tmp_path / "why.png").read_bytes().startswith(b"\x89PNG")
