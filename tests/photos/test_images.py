import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from skface import Face, FaceNormalizer
from skface.photos import _decoding


def window(image):
    return FaceNormalizer().fit_transform([image])[0]


@pytest.fixture
def pixels(faces):
    return faces[0][0].image


@pytest.mark.parametrize(
    ("name", "mode", "tolerance"),
    [
        *(
            (name, "L", 1e-6)
            for name in ("a.pgm", "a.BMP", "a.tiff", "a.gif", "é b.PNG")
        ),
        *(("a.png", mode, 1e-6) for mode in ("RGB", "RGBA", "LA", "P")),
        ("a.tiff", "CMYK", 1e-6),
        ("a.jpg", "CMYK", 0.02),
        ("a.webp", "RGB", 0.03),
    ],
)
def test_formats(pixels, tmp_path, name, mode, tolerance):
    options = {"quality": 98} if name.endswith(("jpg", "webp")) else {}
    Image.fromarray(pixels).convert(mode).save(tmp_path / name, **options)
    assert_allclose(window(tmp_path / name), window(pixels), atol=tolerance)
    assert_allclose(
        window((tmp_path / name).rename(tmp_path / "bare")),
        window(pixels),
        atol=tolerance,
    )


def test_pixel_types(pixels, tmp_path):
    deep = pixels.astype(np.uint16) * 257
    files = [tmp_path / name for name in ("a.png", "a.pgm", "a.tiff")]
    for path in files:
        Image.fromarray(deep).save(path)
    for image in (deep, pixels / 255, pixels.astype(float), pixels.astype(int), *files):
        assert_allclose(window(image), window(pixels), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "options"), [("a.jpg", {"quality": 98}), ("a.tif", {})]
)
def test_exif_rotation(pixels, tmp_path, name, options):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(pixels)).save(tmp_path / name, exif=exif, **options)
    assert_allclose(window(tmp_path / name), window(pixels), atol=0.02)


@pytest.mark.parametrize("suffix", ["png", "jpg", "pgm", "bmp"])
def test_truncated_file(pixels, tmp_path, suffix):
    Image.fromarray(pixels).save(path := tmp_path / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[:-600])
    with pytest.raises(ValueError, match=rf"cut\.{suffix}.*truncated"):
        window(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\0\0\0\x18ftypheic" + bytes(40), "not one of JPEG"),
        (b"P5 60000 60000 255 ", "150,000,000 pixels"),
    ],
)
def test_unusable_file(tmp_path, content, cause):
    (tmp_path / "photo").write_bytes(content)
    with pytest.raises(ValueError, match=f"photo.*{cause}"):
        window(tmp_path / "photo")


def test_pixel_limit_comes_before_decoding(tmp_path, monkeypatch):
    monkeypatch.setattr(_decoding, "MAX_PIXELS", 99)
    (tmp_path / "header.pgm").write_bytes(b"P5 10 10 255 ")
    with pytest.raises(ValueError, match="more than 99 pixels"):
        window(tmp_path / "header.pgm")


def test_missing_file():
    with pytest.raises(FileNotFoundError, match=r"nobody\.png"):
        window("nobody.png")


@pytest.mark.parametrize(
    ("eyes", "cause"),
    [
        (((60, 40), (30, 40)), "swapped"),
        (((30, 40), (30, 40)), "coincident"),
        (((30, 40), (300, 40)), "outside"),
        (((30, 40), (np.nan, 40)), "NaN"),
        (((30, 40), None), "both"),
    ],
)
def test_bad_eyes(pixels, tmp_path, eyes, cause):
    Image.fromarray(pixels).save(tmp_path / "ada.png")
    with pytest.raises(ValueError, match=f"ada.png.*{cause}"):
        window(Face(tmp_path / "ada.png", *eyes))


def test_nan_names_the_sample(pixels):
    with pytest.raises(ValueError, match=r"sample 1.*NaN"):
        FaceNormalizer().fit([pixels, np.full((9, 9), np.nan)])


def test_a_face_is_immutable():
    array = np.zeros((4, 4))
    face = Face(array)
    array += 1
    assert not face.image.any()
    with pytest.raises(AttributeError):
        face.right_eye = (1, 1)
