"""Turn image files and arrays into grey levels."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

#: Larger images are refused before they are decoded.
MAX_PIXELS = 150_000_000

FORMATS = ("JPEG", "PNG", "PPM", "BMP", "TIFF", "WEBP", "GIF")

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)


def read_pixels(path: Path) -> np.ndarray:
    """Decode a file, upright, with any channels on a third axis."""
    too_large = f"it has more than {MAX_PIXELS:,} pixels; scale it down"
    try:
        # Given a path, Pillow maps a rotated grey TIFF into memory at the wrong size.
        with path.open("rb") as file, Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(too_large)
            ImageOps.exif_transpose(image, in_place=True)
            plain = image.mode in ("L", "RGB", "F") or image.mode.startswith("I")
            pixels = np.asarray(image if plain else image.convert("RGBA"))
    except FileNotFoundError:
        raise FileNotFoundError(f"{path}: no such image file.") from None
    except Image.DecompressionBombError:
        raise ValueError(f"{path}: cannot read the image: {too_large}.") from None
    except UnidentifiedImageError:
        cause = (
            f"it is not one of {', '.join(FORMATS)}. Export HEIC and other formats "
            "as JPEG first (on an iPhone: Settings, Camera, Formats, Most Compatible)"
            if path.stat().st_size
            else "the file is empty"
        )
        raise ValueError(f"{path}: cannot read the image: {cause}.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise ValueError(f"{path}: cannot read the image: {error}.") from error
    return check_pixels(pixels, str(path))


def check_pixels(pixels: np.ndarray, name: str) -> np.ndarray:
    """Require a grey, RGB or RGBA array of finite numbers."""
    has_channels = pixels.ndim == 3 and pixels.shape[2] <= 4
    if pixels.dtype.kind not in "uifb" or not (pixels.ndim == 2 or has_channels):
        raise ValueError(
            f"{name}: an image is a path, or numbers of shape (rows, columns) or "
            f"(rows, columns, 3); got {pixels.dtype} of shape {pixels.shape}."
        )
    if not pixels.size:
        raise ValueError(f"{name}: the image is empty.")
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise ValueError(f"{name}: the image contains NaN or infinity.")
    return pixels


def white_level(pixels: np.ndarray) -> float:
    """Return the value of white: 255 for uint8, else 1, 255 or 65535 by the range.

    The type alone cannot tell, since floats come in all three ranges. The factor
    of two leaves room for the overshoot of filters.
    """
    if pixels.dtype == np.uint8:
        return 255.0
    brightest = float(pixels.max())
    return next((white for white in (1.0, 255.0) if brightest <= 2 * white), 65535.0)


def to_grey(pixels: np.ndarray, white: float) -> np.ndarray:
    """Return float32 luma, with white at 1. Alpha is ignored."""
    if pixels.ndim == 3:
        pixels = pixels[..., :3] @ _LUMA if pixels.shape[2] > 2 else pixels[..., 0]
    return np.divide(pixels, white, dtype=np.float32)
