"""Turn the command line's DATA into faces or a protocol."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..datasets import (
    Protocol,
    fetch_orl,
    is_xm2vts,
    load_folder,
    load_protocol,
    load_xm2vts,
    make_faces,
    make_protocol,
)
from ..detection import choose_eyes


@dataclass(frozen=True, eq=False)
class Data:
    """Labelled faces, where they came from, and where their eyes come from.

    Parameters
    ----------
    name : str
        What was asked for.
    kind : {"protocol", "folder", "xm2vts", "orl", "synthetic"}
        What that turned out to be.
    eyes : {"given", "auto", "cropped"}
        Whether the eyes came with the data, must be located, or are not used.
    faces : ndarray of shape (n_samples,)
        The faces.
    subjects : ndarray of shape (n_samples,)
        Who is in each.
    splits : ndarray of shape (n_samples,), or None
        The data's own splits, if it has any.

    See Also
    --------
    load_data : Make one from a name or a path.

    Examples
    --------
    >>> load_data("synthetic").eyes
    'given'
    """

    name: str
    kind: str
    eyes: str
    faces: np.ndarray
    subjects: np.ndarray
    splits: np.ndarray | None

    @property
    def label(self) -> str:
        """The name to put on results."""
        synthetic = "synthetic faces (these rates say nothing about real ones)"
        return synthetic if self.kind == "synthetic" else self.name

    def protocol(self, seed: int = 0) -> Protocol:
        """Return the data's own protocol, or else a seeded split.

        Parameters
        ----------
        seed : int, default=0
            Seeds the split.

        Returns
        -------
        protocol : Protocol
            The faces in train, evaluation and test splits.
        """
        if self.splits is None:
            return make_protocol(self.faces, self.subjects, random_state=seed)
        return Protocol(self.faces, self.subjects, self.splits)


def load_data(name: str, eyes: str | None = None, *, folders: str = "auto") -> Data:
    """Load a protocol CSV, XM2VTS, a folder of people, "orl" or "synthetic".

    Parameters
    ----------
    name : str
        A path, "orl" or "synthetic".
    eyes : {"given", "auto", "cropped"}, optional
        By default, eyes that come with the data are used. Without them, a folder
        gets ``folders`` and other data is taken as cropped.
    folders : {"auto", "cropped"}, default="auto"
        What to do with a folder that has no eyes.

    Returns
    -------
    data : Data
        The faces, with their labels.
    """
    path, splits = Path(name), None
    if name == "synthetic":
        kind, (X, y) = name, make_faces(40, 10, random_state=0)
    elif name == "orl" and not path.is_dir():
        kind, (X, y) = name, fetch_orl()
    elif path.is_file() or is_xm2vts(path):
        kind = "protocol" if path.is_file() else "xm2vts"
        protocol = load_protocol(path) if path.is_file() else load_xm2vts(path)
        X, y, splits = protocol.X, protocol.subjects, protocol.splits
    elif path.is_dir():
        kind, (X, y) = "orl" if name == "orl" else "folder", load_folder(path)
    else:
        raise FileNotFoundError(
            f"{name}: no such file or folder. Give a protocol CSV, a folder with one "
            "subfolder per person, orl or synthetic."
        )
    X, eyes = choose_eyes(
        X, eyes, folders if kind in ("folder", "xm2vts") else "cropped"
    )
    return Data(name, kind, eyes, X, y, splits)
