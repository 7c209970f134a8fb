"""Turn the command line's DATA into faces or a protocol."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .._options import option
from .._tables import find_header
from .._validation import object_array
from ..datasets import (
    PAIR_FORMS,
    PairProtocol,
    Protocol,
    fetch_orl,
    find_attribute_table,
    is_bob,
    is_pairs_file,
    is_xm2vts,
    load_attributes,
    load_folder,
    load_images,
    load_pairs,
    load_protocol,
    load_xm2vts,
    make_faces,
    make_protocol,
)
from ..detection import choose_eyes

EYES = {
    "given": "Eyes: given with the data.",
    "auto": "Eyes: located automatically.",
    "cropped": "Eyes: none; the images are taken as cropped.",
}


@dataclass(frozen=True, eq=False)
class Data:
    """Labelled faces, where they came from, and where their eyes come from.

    Parameters
    ----------
    name : str
        What was asked for.
    kind : {"protocol", "pairs", "folder", "strangers", "xm2vts", "orl", "synthetic"}
        What that turned out to be; "strangers" is photos with a table of attributes.
    eyes : {"given", "auto", "cropped"}
        Whether the eyes came with the data, must be located, or are not used.
    faces : ndarray of shape (n_samples,)
        The faces.
    subjects : ndarray of shape (n_samples,)
        Who is in each.
    splits : ndarray of shape (n_samples,), or None
        The data's own splits, if it has any.
    attributes : dict of str to ndarray of shape (n_samples,), optional
        A protocol's extra columns.
    pairs : PairProtocol, optional
        The pairs, if the data is a pair benchmark.
    declared_cropped : bool, default=False
        Whether the images were said to be cropped, and not just taken to be.
    clients : dict, optional
        Each split's clients, if the protocol lists them.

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
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    pairs: PairProtocol | None = None
    declared_cropped: bool = False
    clients: dict[str, np.ndarray] | None = None

    @property
    def label(self) -> str:
        """The name to put on results."""
        synthetic = "synthetic faces (these rates say nothing about real ones)"
        return synthetic if self.kind == "synthetic" else self.name

    @property
    def source(self) -> Path | str:
        """The data's path, or the name of a data set that has none."""
        return Path(self.name) if Path(self.name).exists() else self.name

    def protocol(self, seed: int = 0) -> Protocol | PairProtocol:
        """Return the data's own protocol, or else a seeded split.

        Parameters
        ----------
        seed : int, default=0
            Seeds the split.

        Returns
        -------
        protocol : Protocol or PairProtocol
            The faces in train, evaluation and test splits, or the pairs.
        """
        if self.pairs is not None:
            return self.pairs.with_samples(self.faces)
        if self.splits is None:
            return make_protocol(self.faces, self.subjects, random_state=seed)
        return Protocol(
            self.faces,
            self.subjects,
            self.splits,
            self.attributes,
            clients=self.clients,
        )


def load_data(
    name: str,
    eyes: str | None = None,
    *,
    folders: str = "auto",
    pattern: str | None = None,
) -> Data:
    """Load a protocol, pairs, XM2VTS, a folder of people, or a data set by name.

    Parameters
    ----------
    name : str
        A path, "orl", "lfw" or "synthetic".
    eyes : {"given", "auto", "cropped"}, optional
        By default, eyes that come with the data are used. Without them, a folder
        or pairs get ``folders``, and other data is taken as cropped.
    folders : {"auto", "cropped"}, default="auto"
        What to do with a folder that has no eyes.
    pattern : str, optional
        For a folder, a regular expression whose one group finds the person in each
        path; see :func:`~skface.datasets.load_folder`.

    Returns
    -------
    data : Data
        The faces, with their labels.
    """
    path, kind = Path(name), _kind(name, pattern)
    splits, pairs, clients = None, None, None
    attributes: dict[str, np.ndarray] = {}
    if pattern is not None and kind != "folder":
        raise ValueError(
            f"{option('pattern', pattern)} is for a folder, and {name} is not one."
        )
    if kind == "synthetic":
        X, y = make_faces(40, 10, random_state=0)
    elif kind == "orl" and not path.is_dir():
        X, y = fetch_orl()
    elif kind == "pairs":
        pairs = load_pairs(name)
        X, y = pairs.X, pairs.subjects
    elif kind == "strangers":
        X, y, attributes = load_attributes(find_attribute_table(path) or path)
    elif kind in ("protocol", "xm2vts"):
        protocol = load_protocol(path) if kind == "protocol" else load_xm2vts(path)
        X, y, splits = protocol.X, protocol.subjects, protocol.splits
        attributes = protocol.attributes
        clients = protocol.clients if protocol.every_claim else None
    else:
        X, y = load_folder(path, pattern=pattern)
    fallback = (
        folders if kind in ("folder", "xm2vts", "pairs", "strangers") else "cropped"
    )
    X, source = choose_eyes(X, eyes, fallback)
    return Data(
        name, kind, source, X, y, splits, attributes, pairs, eyes == "cropped", clients
    )


def load_background(name: str) -> tuple[np.ndarray, np.ndarray | None]:
    """Load other people's photos, for a model to learn what strangers look like.

    Parameters
    ----------
    name : str
        What :func:`load_data` takes, or a folder with one photo of each person.

    Returns
    -------
    X : ndarray of shape (n_samples,)
        The faces.
    y : ndarray of shape (n_samples,), or None
        Who is in each, if that is known.
    """
    if Path(name).is_dir():
        faces = object_array(load_images(name))
        if all(Path(face.name).parent == Path(name) for face in faces):
            return faces, None
    data = load_data(name)
    return data.faces, data.subjects


def _kind(name: str, pattern: str | None) -> str:
    path = Path(name)
    if pattern is not None and path.is_dir():
        return "folder"
    if name in ("synthetic", "orl"):
        return name
    if path.exists() and path.suffix != ".bin" and find_attribute_table(path):
        return "strangers"
    if path.exists() and is_pairs_file(path):
        return "pairs"
    if is_bob(path) or (path.is_file() and find_header(path, ["path"])):
        return "protocol"
    if path.is_file():
        raise ValueError(
            f"{name} is in no known form. A protocol is a CSV with the columns path, "
            f"subject and split. Pairs come as:\n{PAIR_FORMS}"
        )
    if name == "lfw" and ((path / "pairs.txt").exists() or not path.exists()):
        return "pairs"
    if path.is_dir():
        return "xm2vts" if is_xm2vts(path) else "folder"
    raise FileNotFoundError(
        f"{name}: no such file or folder. Give a protocol CSV, a pairs file, a folder "
        "with one subfolder per person, orl, lfw or synthetic."
    )
