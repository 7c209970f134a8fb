"""The real sets."""

import numpy as np

from skface import Face
from skface.datasets import load_folder, load_pairs, load_protocol

SETS = "lfw", "orl", "yaleb", "muct", "gt"


def load(folder, name, development=False):
    """Return photos without eyes, and who is in them.

    Development photos are folds 1 to 3 of LFW, and the train and evaluation rows of
    each other set's first protocol.
    """
    if name == "lfw":
        pairs = load_pairs(folder / "lfw/pairs.txt")
        folds = np.unique(pairs.folds)[: 3 if development else None]
        rows = np.unique(pairs.pairs[np.isin(pairs.folds, folds)])
        return pairs.X[rows], pairs.subjects[rows]
    if development:
        protocol = load_protocol(min(folder.glob(f"protocols/{name}*.csv")))
        X, y = protocol.development[0], protocol.subjects[protocol.splits != "test"]
    else:
        X, y = load_folder(folder / name)
    return np.array([Face(face) for face in X]), y
