import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.fft import dctn
from scipy.stats import zscore

from skface import DCTMod2, DenseDCT, GradientHistograms

ZIGZAG = [(0, 0), (0, 1), (1, 0), (2, 0), (1, 1), (0, 2), (0, 3), (1, 2)]
ZIGZAG += [(2, 1), (3, 0), (4, 0), (3, 1), (2, 2), (1, 3), (0, 4)]

sides = st.integers(16, 50)


def noise(*shape):
    return np.random.default_rng(0).random(shape)


def coefficients(image, top, left):
    block = dctn(image[top : top + 8, left : left + 8], norm="ortho")
    return np.array([block[position] for position in ZIGZAG])


@given(sides, sides)
def test_dct_mod2_equals_a_block_by_block_version(rows, columns):
    image, expected = noise(rows, columns), []
    for y in range(4, rows - 11, 4):
        for x in range(4, columns - 11, 4):
            across = (coefficients(image, y, x + 4) - coefficients(image, y, x - 4)) / 2
            down = (coefficients(image, y + 4, x) - coefficients(image, y - 4, x)) / 2
            deltas = np.column_stack([across[:3], down[:3]]).ravel()
            expected.append([*deltas, *coefficients(image, y, x)[3:]])
    assert len(expected) == (rows // 4 - 3) * (columns // 4 - 3)
    assert_allclose(DCTMod2().fit_transform([image])[0], expected, atol=1e-12)


@given(st.floats(-100, 100), st.sampled_from([DCTMod2, DenseDCT, GradientHistograms]))
def test_added_brightness_changes_nothing(offset, transformer):
    images = noise(2, 24, 20)
    model = transformer().fit(images)
    assert_allclose(
        model.transform(images + offset), model.transform(images), atol=1e-8
    )


@given(st.integers(0, 1), st.integers(0, 1))
def test_a_shift_by_one_step_moves_the_grid_by_one(dy, dx):
    image = noise(44, 36)
    pair = [image[:40, :32], image[4 * dy : 4 * dy + 40, 4 * dx : 4 * dx + 32]]
    first, moved = DCTMod2().fit_transform(pair).reshape(2, 7, 5, 18)
    assert_allclose(moved[: 7 - dy, : 5 - dx], first[dy:, dx:], atol=1e-12)


@given(st.integers(1, 70), st.sampled_from([1, 2]))
def test_no_result_depends_on_the_batch(n, n_jobs):
    images = noise(70, 80, 64)
    expected = DCTMod2().fit_transform(images)[:n].reshape(n, -1)
    model = DCTMod2(flatten=True, image_shape=(80, 64), n_jobs=n_jobs)
    assert_allclose(
        model.fit_transform(images[:n].reshape(n, -1)), expected, atol=1e-12
    )


def test_dense_dct_equals_a_block_by_block_version():
    image = noise(14, 12)
    scaled = image / image.std()
    blocks = np.array(
        [coefficients(scaled, y, x)[1:] for y in (0, 2, 4, 6) for x in (0, 2, 4)]
    )
    blocks /= np.linalg.norm(blocks, axis=1, keepdims=True) + 0.4
    found = DenseDCT(n_coefficients=14).fit_transform([image])[0]
    assert_allclose(
        found[:, :-2], (blocks - blocks.mean(axis=0)) / blocks.std(axis=0), atol=1e-10
    )
    assert found[[0, 1, -1], -2:].tolist() == [[-1, -1], [0, -1], [1, 1]]


def test_gradient_histograms_equal_a_cell_by_cell_version():
    image = noise(20, 16)
    dy, dx = np.gradient(image)
    y, x = np.indices(image.shape)
    bins = []
    for row, column, k in np.ndindex(3, 3, 8):
        near = (1 - abs(y - 4 * row - 2.5) / 4).clip(0) * (
            1 - abs(x - 4 * column - 4.5) / 4
        ).clip(0)
        agreement = np.cos(np.arctan2(dy, dx) - k * np.pi / 4).clip(0) ** 4
        bins.append(np.sum(near * agreement * np.hypot(dx, dy)))
    grid = (
        GradientHistograms(n_components=None).fit_transform([image]).reshape(6, 4, 74)
    )
    assert_allclose(grid[1, 2, :72], np.sqrt(bins / np.sum(bins)), atol=1e-10)


@pytest.mark.parametrize("transformer", [DenseDCT, GradientHistograms])
def test_mirror_and_flat_windows(transformer):
    images = np.stack([noise(20, 16), noise(20, 16)[:, ::-1], np.full((20, 16), 0.3)])
    bags = transformer(mirror=True).fit_transform(images.astype(np.float32))
    assert_allclose(np.split(bags[0], 2)[1], np.split(bags[1], 2)[0], atol=1e-5)
    assert np.ptp(bags[2, :, :-2], axis=0).max() < 1e-6


@pytest.mark.parametrize("transformer", [DenseDCT, GradientHistograms])
@pytest.mark.parametrize("width", [24, 25])
def test_a_folded_face_equals_its_mirror_image(transformer, width):
    image = noise(20, width)
    bags = transformer(mirror="fold").fit_transform([image, image[:, ::-1]])
    assert_allclose(np.split(bags[0], 2)[::-1], np.split(bags[1], 2), atol=1e-10)
    assert (bags[0, :, -2].min(), bags[0, :, -2].max()) == (-1, 0)
    with pytest.raises(ValueError, match="mirror must be one of False, True, fold"):
        transformer(mirror="both").fit([image])


def test_folding_keeps_the_blocks_up_to_the_middle():
    images = noise(1, 12, 28)
    whole = GradientHistograms(n_components=None).fit_transform(images)[0]
    folded = GradientHistograms(n_components=None, mirror="fold").fit_transform(images)
    left = folded.reshape(2, 2, 6, 74)[0]
    # The next block would reach past the cut.
    assert_allclose(left[:, :4, :72], whole.reshape(2, 10, 74)[:, :4, :72], atol=1e-10)


def test_standardized_histograms():
    images = noise(2, 20, 24)
    plain = GradientHistograms().fit_transform(images)
    bags = GradientHistograms(standardize=True).fit_transform(images)
    assert_allclose(bags[..., :-2], zscore(plain[..., :-2], axis=1), atol=1e-6)
    assert_allclose(bags[..., -2:], plain[..., -2:])


def test_rounding_is_not_standardised_into_a_feature():
    stripes = np.tile(noise(1, 1, 20), (1, 24, 1)).astype(np.float32)
    vectors = DenseDCT(n_coefficients=14).fit_transform(stripes)[0, :, :-2]
    assert vectors.any(axis=0).tolist() == [down == 0 for down, _ in ZIGZAG[1:]]


def test_bad_windows():
    with pytest.raises(ValueError, match=r"\(20, 24\).*fitted on \(24, 20\)"):
        DCTMod2().fit(noise(1, 24, 20)).transform(noise(1, 20, 24))
    with pytest.raises(ValueError, match="too small"):
        DCTMod2().fit(noise(1, 15, 20))
    with pytest.raises(ValueError, match="image_shape"):
        DCTMod2().fit(noise(24, 20))
    with pytest.raises(ValueError, match="Sample 1 has shape"):
        DCTMod2().fit([noise(24, 20), noise(20, 20)])
    with pytest.raises(ValueError, match="Sample 1 of X contains NaN"):
        DCTMod2().fit([noise(24, 20), np.nan * noise(24, 20)])
