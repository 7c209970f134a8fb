"""Read the pairs of InsightFace's ``.bin`` packs, and of CFP's folder."""

import io
import pickle
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from PIL import Image

from .._tables import MAX_BYTES, at_line, errors_in, image_path, text_lines
from ..features import ARCFACE_POINTS
from ..photos import Face
from ._pairs import PairProtocol

_N_FOLDS, _ALIGNED = 10, (112, 112)


class _DataUnpickler(pickle.Unpickler):
    """Read lists, bytes and numbers. With no callable, a pickle can run nothing."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it names {module}.{name}, which could run code")


def load_pack(path: Path) -> PairProtocol:
    """Read a pickle of encoded images, two for each pair, and of the pairs' labels."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GiB.")
    try:
        with path.open("rb") as file:
            images, same = _DataUnpickler(file, encoding="bytes").load()
        if len(images) != 2 * len(same):
            raise ValueError(f"it has {len(images)} images for {len(same)} pairs")
        faces = [_face(image, f"{path.name}/{i}") for i, image in enumerate(images)]
    except Exception as error:  # Damage can make pickle raise almost anything.
        raise ValueError(f"{path} is no pack of images and labels: {error}.") from None
    is_even = len(same) % _N_FOLDS == 0
    folds = np.arange(len(same)) * _N_FOLDS // len(same) if is_even else None
    with errors_in(path):
        return PairProtocol(
            list(zip(faces[::2], faces[1::2], strict=True)), same, folds
        )


def _face(image: Any, name: str) -> Face:
    """Give a window of ArcFace's size the landmarks that it was aligned by."""
    is_aligned = Image.open(io.BytesIO(image)).size == _ALIGNED
    return Face(image, landmarks=ARCFACE_POINTS if is_aligned else None, name=name)


def cfp_splits(folder: Path) -> Path | None:
    """Return the folds that a folder of CFP stands for: frontal-profile, or itself."""
    for splits in folder, folder / "Split/FP", folder / "Protocol/Split/FP":
        if (splits / "01/same.txt").is_file():
            return splits
    return None


def load_cfp(splits: Path) -> PairProtocol:
    """Read each fold's two lists, of numbers in ``Pair_list_F.txt`` and its fellow."""
    lists = splits.resolve().parents[1]
    sides = [
        _numbered(lists / f"Pair_list_{v}.txt") for v in splits.resolve().name[-2:]
    ]
    pairs, same, folds = [], [], []
    for fold in sorted(path.parent for path in splits.glob("*/same.txt")):
        for path in fold / "same.txt", fold / "diff.txt":
            for line, numbers in _fields(path):
                with at_line(path, line):
                    images = [s.get(n) for s, n in zip(sides, numbers, strict=False)]
                    if len(numbers) != 2 or not all(images):
                        raise ValueError("a pair is two numbers from the lists.")
                    pairs.append([image_path(lists / "list", str(i)) for i in images])
                same.append(path.stem == "same")
                folds.append(fold.name)
    subjects = [[image.parents[1].name for image in pair] for pair in pairs]
    with errors_in(splits):
        return PairProtocol(pairs, same, folds, subjects)


def _numbered(path: Path) -> dict[str, str]:
    return {number: " ".join(words) for _, (number, *words) in _fields(path)}


def _fields(path: Path) -> list[tuple[int, list[str]]]:
    lines = (text.replace(",", " ").split() for text in text_lines(path))
    return [(line, fields) for line, fields in enumerate(lines, 1) if fields]
