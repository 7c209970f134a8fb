"""The degradations that are measured. Lengths are for eyes 44 pixels apart."""

import numpy as np
from PIL import Image

from skface.alignment._degradations import DEGRADATIONS as WAYS

DEGRADATIONS = {
    "Blur of 3 pixels": ("blur", 3),
    "Blur of 6": ("blur", 6),
    "Eyes 14 pixels apart": ("small", 14),
    "Eyes 6 apart": ("small", 6),
    "Brightness x 0.06": ("dark", 0.06),
    "Brightness x 3": ("bright", 3),
    "JPEG quality 4": ("jpeg", 4),
    "Drawn sunglasses": ("sunglasses", 1),
    "A drawn mask": ("mask", 1),
}


def degraded(name, face):
    """Return the degraded pixels of a face that has eyes."""
    way, strength = DEGRADATIONS[name]
    image = Image.fromarray(face.pixels()).copy()
    return np.asarray(WAYS[way][0](strength, image, face.complex_eyes))
