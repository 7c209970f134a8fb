"""Decode a JPEG by whether it has all its pixels, and not by its end marker.

Some phones leave the marker out, and Pillow refuses their photos; yet it paints the
missing half of a cut file grey, if the marker is there. libjpeg-turbo tells them apart.
"""

import re

import numpy as np
import simplejpeg
from PIL import Image

_END = b"\xff\xd9"
# Any marker but those within and between scans: the end, or the start of a trailer.
_AFTER_SCANS = re.compile(rb"\xff[^\x00\xff\xc4\xd0-\xd7\xda\xdb\xdd]")
_TRAILER = re.compile(r"(\d+) extraneous bytes before marker 0xd9")


def jpeg_pixels(image: Image.Image, content: bytes, start: int) -> np.ndarray | None:
    """Return a grey or RGB image at the size of its draft, or None if it is unusual.

    ``start`` is where in the file's ``content`` its first scan begins.
    """
    end = _AFTER_SCANS.search(content, start)
    # A download that broke off may be padded with zeros, which would pass for pixels.
    scans = content[: end.start()] if end else content.rstrip(b"\0") + b"\0"
    return _decode(scans, image)


def _decode(scans: bytes, image: Image.Image) -> np.ndarray | None:
    space, (width, height) = "RGB" if image.mode == "RGB" else "GRAY", image.size
    try:
        pixels = simplejpeg.decode_jpeg(
            scans + _END, space, min_width=width, min_height=height
        )
    except ValueError as error:
        if "premature end" in str(error) or "0xd9 instead of RST" in str(error):
            raise OSError("it is truncated") from None
        trailer = _TRAILER.search(str(error))
        return _decode(scans[: -int(trailer[1])], image) if trailer else None
    if pixels.shape[:2] != (height, width):
        return None
    return pixels if image.mode == "RGB" else pixels[..., 0]
