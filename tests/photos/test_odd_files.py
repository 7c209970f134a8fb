"""Files that are sound though a decoder complains, and the other way round."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from skface import UnreadablePhotoError
from skface.detection import read_faces
from skface.photos import Photo, _decoding, as_faces

END = b"\xff\xd9"
TRAILERS = {
    "none": b"",
    "zeros": bytes(9999),
    "clip": np.random.default_rng(0).bytes(9999),
}
KINDS = {
    "baseline": {},
    "progressive": {"progressive": True},
    "restarts": {"restart_marker_rows": 1},
}


def saved(kind, mode="RGB", **options):
    pixels = np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype="u1")
    image = Image.fromarray(pixels).resize((203, 150)).convert(mode)
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("options", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize("trailer", TRAILERS.values(), ids=TRAILERS)
def test_a_jpeg_needs_its_pixels_and_not_its_end_marker(mode, options, trailer):
    whole = saved("JPEG", mode, **options)
    for end in END, b"":
        photo = Photo(whole[:-2] + end + trailer)
        assert_array_equal(photo.pixels(), Image.open(io.BytesIO(whole)))
        assert photo.view(side=50)[0].size == (51, 38)
        with pytest.raises(UnreadablePhotoError, match=r"^half: cannot read"):
            Photo(whole[: len(whole) // 2] + end + trailer, "half").pixels()


def test_a_jpeg_with_a_harmless_flaw_is_read():
    whole = saved("JPEG")
    flawed = whole.replace(b"\xff\xda", b"junk\xff\xda", 1)
    assert_array_equal(Photo(flawed).pixels(), Photo(whole).pixels())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("block", [b"by an editor", b"II*\0\xff\xff\0\0", b"MM\0*"])
def test_a_malformed_exif_block_is_passed_over(kind, block):
    odd = saved(kind, exif=b"Exif\0\0" + block, dpi=(72, 72))
    assert_array_equal(Photo(odd).pixels(), Photo(saved(kind)).pixels())


def test_a_raw_files_thumbnail_is_not_the_photo():
    with pytest.raises(UnreadablePhotoError, match="raw file"):
        Photo(saved("TIFF", tiffinfo={254: 1})).pixels()
    assert Photo(saved("TIFF", tiffinfo={254: 0})).pixels().shape == (150, 203, 3)


def test_heif_is_read_without_changing_pillow(monkeypatch):
    heif = pytest.importorskip("pillow_heif")
    heif.from_pillow(Image.new("RGB", (64, 48), "red")).save(file := io.BytesIO())
    monkeypatch.setitem(Image.OPEN, "HEIF", own := object())
    assert Photo(file).pixels().shape[:2] == (48, 64)
    assert Image.OPEN["HEIF"] is own


def test_a_truncated_pil_image_does_not_stop_a_batch():
    images = [Image.open(io.BytesIO(saved("PNG")[:size])) for size in (999, None)]
    table = read_faces(as_faces(images), keys=True)
    assert table.column("status").tolist() == ["unreadable", "found"]
    assert "truncated" in table[0].fault


@pytest.mark.parametrize("step", ["decoding", "describing"])
def test_a_lack_of_memory_costs_only_that_photo(monkeypatch, step):
    def describe(table):
        if "sample 0" in table.column("name"):
            raise MemoryError

    def jpeg_pixels(*_):
        raise MemoryError

    if step == "decoding":
        monkeypatch.setattr(_decoding, "jpeg_pixels", jpeg_pixels)
    faces = as_faces([saved("JPEG"), *[saved("PNG")] * 40])
    table = read_faces(faces, describe=describe)
    assert list(table.failures) == ["sample 0"]
    assert "memory" in table[0].fault
