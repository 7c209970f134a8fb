import io
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from skface import Face, FaceNormalizer
from skface.photos import _decoding, fingerprint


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
        (b"\0\0\0\x18ftypheic" + bytes(40), "cannot read the image"),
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


@given(
    st.sampled_from(
        [
            ("PNG", "L"),
            ("PNG", "P"),
            ("PNG", "RGBA"),
            ("JPEG", "RGB"),
            ("JPEG", "CMYK"),
            ("TIFF", "L"),
            ("WEBP", "RGB"),
        ]
    ),
    st.integers(1, 8),
    st.integers(0, 99),
)
def test_every_form_of_a_photo_gives_one_window(
    tmp_path_factory, kind, orientation, seed
):
    path, exif = tmp_path_factory.mktemp("photo") / "photo", Image.Exif()
    exif[0x0112] = orientation
    noise = np.random.default_rng(seed).integers(256, size=(30, 24, 3), dtype=np.uint8)
    Image.fromarray(noise).convert(kind[1]).save(path, kind[0], exif=exif)
    content = path.read_bytes()
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    rgb = np.asarray(upright.convert("RGB"))
    written = io.BytesIO(content)
    written.seek(0, io.SEEK_END)
    with path.open("rb") as file:
        forms = [
            str(path),
            content,
            written,
            file,
            Image.open(io.BytesIO(content)),
            upright,
        ]
        faces = [
            Face(form) for form in [*forms, rgb, rgb / 255, rgb.astype(np.uint16) * 257]
        ]
    for face in faces:
        assert_allclose(window(face), window(path), atol=1e-5)
    assert len({fingerprint(face) for face in faces[:-2]}) == 1


@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
def test_what_phones_make(pixels, kind):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    sideways = Image.fromarray(np.rot90(pixels)).convert("RGB")
    if kind == "HEIF":
        encoder = pytest.importorskip("pillow_heif")
        encoder.encode(
            "RGB",
            sideways.size,
            sideways.tobytes(),
            file,
            quality=95,
            exif=exif.tobytes(),
        )
    else:
        sideways.save(file, kind, quality=95, exif=exif)
    assert_allclose(window(file), window(pixels), atol=0.04)


def test_an_odd_exif_tag_does_not_matter(pixels):
    """The GPS altitude is signed, which the standard does not allow."""
    tags = struct.pack("<HHHLH2xHHLL4x", 2, 0x0112, 3, 1, 6, 0x8825, 4, 1, 38)
    altitude = struct.pack("<HHHLL4x2l", 1, 6, 10, 1, 56, -20, 1)
    exif = b"Exif\0\0II*\0\x08\0\0\0" + tags + altitude
    Image.fromarray(np.rot90(pixels)).save(file := io.BytesIO(), "JPEG", exif=exif)
    assert Face(file).pixels().shape == pixels.shape


def test_108_megapixels_give_no_warning():
    Image.new("L", (12_000, 9000), 77).save(file := io.BytesIO(), "JPEG")
    image, span = Face(file).photo.view(side=1000)
    assert (image.size, span) == ((1500, 1125), 8)


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (np.zeros((40, 30, 3)), "single photo in a list"),
        (Image.new("RGB", (30, 40)), "single photo in a list"),
        (b"P5 1 1 255 x", "single photo in a list"),
        ([np.linspace(-1, 1, 100).reshape(10, 10)], "sample 0.*black must be 0"),
        ([np.zeros((3, 40, 30))], r"sample 0.*\(rows, columns, 3\)"),
        ([io.StringIO("P5")], "sample 0.*'rb'"),
    ],
)
def test_forms_that_would_be_misread(X, cause):
    with pytest.raises(ValueError, match=cause):
        FaceNormalizer().fit_transform(X)


def test_a_relative_path_keeps_its_meaning(pixels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(pixels).save("ada.png")
    face = Face("ada.png")
    before = fingerprint(face)
    monkeypatch.chdir(tmp_path.parent)
    assert_array_equal(face.pixels(), pixels)
    Image.fromarray(pixels[1:]).save(tmp_path / "ada.png")
    assert (face.name, fingerprint(face) == before) == ("ada.png", False)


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
        (((40, 30), (42, 60)), r"not \(y, x\)"),
        (((42, 30), (40, 60)), r"not \(y, x\)"),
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
