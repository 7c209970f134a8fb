import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter, map_coordinates

from skface import Face, FaceNormalizer, TanTriggs, WindowExtension
from skface.alignment import FaceVariant, turned_copies


def windows(faces, **params):
    return FaceNormalizer(**params).fit_transform(faces)


@given(st.floats(0.3, 9), st.floats(-1, 1))
def test_eyes_land_in_place(zoom, angle):
    right = np.array([500.3, 400.6])
    left = right + 33 * zoom * np.array([np.cos(angle), np.sin(angle)])
    # Each pixel holds its own coordinate, which smoothing and interpolation keep.
    ramps = np.mgrid[:1300, :1300][::-1].astype(np.float32) / 1300
    found = 1300 * windows([Face(ramp, right, left) for ramp in ramps])
    assert_allclose(found[:, 16, 15], right, atol=0.01)
    assert_allclose(found[:, 16, 48], left, atol=0.01)


@given(st.integers(0, 40), st.integers(0, 40), st.sampled_from([20, 50, 150]))
def test_a_face_moved_with_its_eyes_gives_the_same_window(dx, dy, distance):
    image = np.random.default_rng(0).random((600, 500))
    eyes = np.array([(170.2, 150.7), (170 + distance, 155.1)])
    moved = Face(np.pad(image, [(dy, 0), (dx, 0)]), *(eyes + np.array([dx, dy])))
    assert_allclose(*windows([Face(image, *eyes), moved]), atol=1e-5)


@given(
    st.lists(st.tuples(st.floats(0.3, 3.9), st.floats(-1, 1)), min_size=1, max_size=9)
)
def test_a_batch_of_any_sizes_equals_scipys_blur_and_interpolation(places):
    image, right = np.random.default_rng(0).random((230, 260)), 60.3 + 110.6j
    rows, columns = np.ogrid[-16:64, -15:49]
    faces, expected = [], []
    for zoom, angle in places:
        step = zoom * np.exp(1j * angle)
        left, points = right + 33 * step, right + step * (columns + 1j * rows)
        faces.append(Face(image, (right.real, right.imag), (left.real, left.imag)))
        sigma = np.sqrt(max(zoom**2 - 1, 0)) / 2
        blurred = gaussian_filter(np.pad(image, 20, "edge"), sigma, truncate=3)
        where = points.imag + 20, points.real + 20
        expected.append(map_coordinates(blurred, where, order=1, mode="nearest"))
    assert_allclose(windows(faces * 4), expected * 4, atol=5e-5)


@pytest.mark.parametrize("size", [190, 900])
def test_shrinking_does_not_alias(size):
    board = np.indices((size, size)).sum(axis=0) % 2
    assert np.abs(windows([board])[0, 2:-2, 2:-2] - 0.5).max() < 0.02


def test_a_window_of_the_right_size_is_kept():
    image = np.random.default_rng(0).random((80, 64))
    assert_allclose(windows([image])[0], image, atol=1e-6)
    assert_allclose(windows([Face(image, (15, 16), (48, 16))])[0], image, atol=1e-6)


def test_one_kind_refuses_the_other(faces):
    face = faces[0][0]
    with pytest.raises(ValueError, match="sample 0 has no eyes"):
        FaceNormalizer().fit([face]).transform([face.image])
    with pytest.raises(ValueError, match="has eyes"):
        FaceNormalizer().fit([face.image]).transform([face])


@pytest.mark.parametrize("shape", [(80, 64), (40, 32)])
def test_extended_windows_are_distinct_and_do_not_depend_on_the_batch(faces, shape):
    extended = list(WindowExtension().extend(faces[0][:1]))
    together = windows(extended, shape=shape)
    assert len({window.tobytes() for window in together}) == 330
    for i in range(0, 330, 23):
        assert_allclose(windows([extended[i]], shape=shape)[0], together[i], atol=1e-5)


def test_variations_read_real_pixels():
    image = np.random.default_rng(0).random((120, 100))
    eyes = (25, 36), (58, 36)
    shifted, mirrored = windows(
        [
            FaceVariant(Face(image, *eyes), shift=(3 / 64, -2 / 64)),
            FaceVariant(Face(image, *eyes), mirror=True),
        ]
    )
    assert_allclose(shifted, image[18:98, 13:77], atol=1e-6)
    assert_allclose(mirrored, image[20:100, 73:9:-1], atol=1e-6)
    ramp = np.tile(np.arange(100) / 100, (120, 1))
    assert_allclose(
        np.diff(windows([FaceVariant(Face(ramp, *eyes), scale=1.25)])), 0.008, atol=1e-6
    )


def test_a_turn_moves_the_nose_against_the_outline():
    ramps = [Face(ramp / 100) for ramp in np.mgrid[:100, :80]]
    down, across = (
        100 * windows(turned_copies(np.full(50, ramp)), shape=(100, 80))
        - 100 * ramp.image
        for ramp in ramps
    )
    moves = across + 1j * down
    nose, cheek, outline = moves[:, 56, [40, 22, 6]].T
    assert 5 < np.abs(nose).min() < np.abs(nose).max() < 8
    assert (np.abs(cheek) < np.abs(nose) / 4).all()
    assert ((outline / nose).real < 0).all()
    assert abs(nose.mean()) < 0.2


def test_tan_triggs_equals_the_formula():
    image = np.random.default_rng(0).random((30, 24))
    edges = gaussian_filter(image**0.2, 1) - gaussian_filter(image**0.2, 2)
    edges /= np.mean(np.abs(edges) ** 0.1) ** 10
    edges /= np.mean(np.minimum(10, np.abs(edges)) ** 0.1) ** 10
    for gain in (1, 255):
        found = TanTriggs().fit_transform(gain * image[None])[0]
        assert_allclose(found, 10 * np.tanh(edges / 10), atol=1e-9)
    flat = TanTriggs(image_shape=(30, 24)).fit_transform(image.reshape(1, -1))
    assert_allclose(flat, found.reshape(1, -1), atol=1e-9)


def test_tan_triggs_on_flat_and_half_black_windows():
    images = np.random.default_rng(0).random((3, 40, 40)).astype(np.float32)
    images[0], images[1], images[2, :, :20] = 0, 0.7, 0
    black, flat, half = TanTriggs().fit_transform(images)
    assert not black.any()
    assert not flat.any()
    assert not half[:, :10].any()
    assert 1 < half[:, 25:].std() < 9
