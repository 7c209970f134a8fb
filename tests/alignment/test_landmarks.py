import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skface import Face, LandmarkAligner
from skface.alignment import FaceVariant

FRONTAL = np.array([(-0.5, 0), (0.5, 0), (0, 0.57), (-0.414, 1.154), (0.414, 1.154)])


@given(st.integers(0, 2**16))
def test_eyes_are_those_of_the_least_squares_similarity(seed):
    points = np.random.default_rng(seed).uniform(0, 100, (5, 2))
    flat = [0, 1, 3, 4]
    design = np.array([[[x, -y, 1, 0], [y, x, 0, 1]] for x, y in FRONTAL[flat]])
    solution = np.linalg.lstsq(design.reshape(8, 4), points[flat].ravel())[0]
    [face] = LandmarkAligner().transform([Face("ada.jpg", landmarks=points)])
    assert_allclose([face.right_eye, face.left_eye], design[:2] @ solution, atol=1e-9)


def test_faces_without_landmarks_and_variants_stay_what_they_are():
    by_eyes, cropped = Face("ada.jpg", (10, 20), (30, 20)), Face("bob.jpg")
    variant = FaceVariant(Face("cy.jpg", landmarks=40 * FRONTAL + 50), mirror=True)
    faces = LandmarkAligner().transform([by_eyes, cropped, variant])
    assert faces[0] is by_eyes
    assert faces[1] is cropped
    assert faces[2].mirror
    assert_allclose(faces[2].right_eye, (30, 50))
