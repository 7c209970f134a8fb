"""Read a video's frames, a few for each second."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ._decoding import DAMAGE, MAX_PIXELS, UnreadablePhotoError

_SUFFIXES = (
    ".mp4 .m4v .mov .3gp .mkv .webm .avi .mts .m2ts .ts .mpg .mpeg .wmv .flv .ogv"
)
# Playlists are left out, since they make FFmpeg open other files and addresses.
_FORMATS = "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,gif,apng"


class Frame(NamedTuple):
    """An upright frame, which stands for the time from ``start`` to ``end``.

    Parameters
    ----------
    pixels : ndarray of shape (rows, columns, 3)
        RGB.
    start, end : float
        In seconds from the video's first frame.

    See Also
    --------
    read_frames : Yields them.

    Examples
    --------
    >>> Frame(np.zeros((9, 16, 3)), 0.0, 0.25).end
    0.25
    """

    pixels: np.ndarray
    start: float
    end: float


def is_video(path: Path) -> bool:
    """Say whether a file is named as a video, or is an animated GIF.

    Parameters
    ----------
    path : path
        The file.

    Returns
    -------
    bool
        True for either; false for a GIF of one frame.
    """
    if path.suffix.lower() != ".gif":
        return path.suffix.lower() in _SUFFIXES.split()
    try:
        with Image.open(path, formats=["GIF"]) as image:
            return getattr(image, "is_animated", False)
    except (*DAMAGE, IndexError, Image.DecompressionBombError):
        return False


def read_frames(path: str | os.PathLike[str], step: float) -> Iterator[Frame]:
    """Yield frames of a video, turned as a player would turn them.

    Parameters
    ----------
    path : path
        The file. It is streamed, and damaged frames are passed over.
    step : float
        The seconds from one frame that is taken to the next, at the least.

    Yields
    ------
    Frame
        Each frame, which ends where the next starts.
    """
    try:
        import av
    except ImportError:
        raise ImportError(
            "Videos need skface's extra 'video': run pip install av."
        ) from None

    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
    try:
        with av.open(
            f"file:{Path(path).absolute()}", container_options=options
        ) as video:
            yield from _sampled(_decoded(video), step)
    except av.FFmpegError as error:
        raise UnreadablePhotoError(
            f"{path}: cannot read the video: {error.strerror}."
        ) from None
    except ValueError as error:
        raise UnreadablePhotoError(f"{path}: cannot read the video: {error}.") from None


def _decoded(video: Any) -> Iterator[Any]:
    import av

    stream = video.streams.best("video")
    if stream is None or (codec := stream.codec_context) is None:
        raise ValueError("it has no pictures in a known format")
    if codec.width * codec.height > MAX_PIXELS:
        raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
    codec.thread_type = "AUTO"
    for packet in video.demux(stream):
        try:
            yield from (frame for frame in packet.decode() if frame.time is not None)
        except av.InvalidDataError:
            continue


def _sampled(frames: Iterator[Any], step: float) -> Iterator[Frame]:
    if (taken := next(frames, None)) is None:
        raise ValueError("none of its frames can be decoded")
    zero, last = taken.time, taken
    for last in frames:
        if last.time - taken.time >= step - 1e-3:
            yield Frame(_upright(taken), taken.time - zero, last.time - zero)
            taken = last
    length = float((last.duration or 0) * last.time_base) or step
    yield Frame(_upright(taken), taken.time - zero, last.time - zero + length)


def _upright(frame: Any) -> np.ndarray:
    return np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
