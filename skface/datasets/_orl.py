"""Download the ORL faces."""

import os
from pathlib import Path

import numpy as np

from .._files import data_folder
from ._folder import load_people
from ._walk import visible_entries

URL = "https://www.cl.cam.ac.uk/research/dtg/attarchive/pub/data/att_faces.zip"
SHA256 = "509d763bd2276aa054d260d7f1000e8be212738134f2f83d8ff13bc2adf1c8ec"


def fetch_orl(
    *,
    data_home: str | os.PathLike[str] | None = None,
    url: str = URL,
    sha256: str = SHA256,
) -> tuple[np.ndarray, np.ndarray]:
    """Load the ORL faces: 40 people, 10 cropped images each.

    The first call downloads 4 MB and checks it. Credit the Olivetti Research
    Laboratory (Samaria and Harter 1994) when you use them.

    Parameters
    ----------
    data_home : path, optional
        The cache; by default ``$SKFACE_DATA``, or the user's cache folder. If it
        has a folder ``orl`` with the people ``s1`` to ``s40``, that is used.
    url, sha256 : str, optional
        Another copy of the archive, and its checksum.

    Returns
    -------
    X : ndarray of Face, of shape (n_photos,)
        The faces.
    y : ndarray of str, of shape (n_photos,)
        Who is in each.

    References
    ----------
    F. S. Samaria and A. C. Harter, "Parameterisation of a stochastic model for human
    face identification", IEEE Workshop on Applications of Computer Vision, 1994.
    """
    import pooch

    home = data_folder(data_home)
    if (home / "orl").is_dir():
        return _load(home / "orl")
    try:
        files = pooch.retrieve(
            url, f"sha256:{sha256}", "att_faces.zip", home, processor=pooch.Unzip()
        )
    except (OSError, ValueError) as error:
        raise OSError(
            f"Could not fetch the ORL faces from {url}. If you have them, put the "
            f"folders s1 to s40 in {home / 'orl'}. The cause: {error}"
        ) from error
    images = [file for file in files if file.endswith(".pgm")]
    first = min(file for file in images if "__MACOSX" not in file)
    return _load(Path(first).parents[1])


def _load(root: Path) -> tuple[np.ndarray, np.ndarray]:
    """Read the people's folders, with no word about the README beside them."""
    return load_people(entry for entry in visible_entries(root) if entry.is_dir())
