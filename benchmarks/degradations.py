"""Ways to degrade a photo. Lengths are for eyes 44 pixels apart."""

import io
from functools import partial

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def blur(radius, image, right, left):
    return image.filter(ImageFilter.GaussianBlur(radius * abs(left - right) / 44))


def shrink(eye_distance, image, right, left):
    size = np.multiply(image.size, eye_distance / abs(left - right))
    return image.resize(tuple(np.rint(size).astype(int)), Image.Resampling.LANCZOS)


def expose(gain, image, right, left):
    return image.point(lambda level: min(255, round(level * gain)))


def compress(image, right, left):
    image.save(file := io.BytesIO(), "JPEG", quality=4)
    return Image.open(file)


def _outline(points, right, left):
    """Place points given in eye distances from the middle of the eyes."""
    placed = (right + left) / 2 + (left - right) * np.asarray(points)
    return list(zip(placed.real, placed.imag, strict=True))


def sunglasses(image, right, left):
    draw, circle = ImageDraw.Draw(image), np.exp(2j * np.pi * np.arange(32) / 32)
    for centre in (-0.5, 0.5):
        lens = centre + 0.42 * circle.real + 0.28j * circle.imag
        draw.polygon(_outline(lens, right, left), fill="#141414")
    bar = [-1.05 - 0.12j, 1.05 - 0.12j, 1.05 - 0.04j, -1.05 - 0.04j]
    draw.polygon(_outline(bar, right, left), fill="#141414")
    return image


def mask(image, right, left):
    half = np.array([0.3j, 0.95 + 0.5j, 0.8 + 1.3j, 0.3 + 1.75j])
    points = [*half, *-half[::-1].conj()]
    ImageDraw.Draw(image).polygon(_outline(points, right, left), fill="#c8d2dc")
    return image


DEGRADATIONS = {
    "Blur of 3 pixels": partial(blur, 3),
    "Blur of 6": partial(blur, 6),
    "Eyes 14 pixels apart": partial(shrink, 14),
    "Eyes 6 apart": partial(shrink, 6),
    "Brightness x 0.06": partial(expose, 0.06),
    "Brightness x 3": partial(expose, 3),
    "JPEG quality 4": compress,
    "Drawn sunglasses": sunglasses,
    "A drawn mask": mask,
}


def degraded(name, face):
    """Return the degraded pixels of a face that has eyes."""
    image = Image.fromarray(face.pixels()).copy()
    return np.asarray(DEGRADATIONS[name](image, *face.complex_eyes.tolist()))
