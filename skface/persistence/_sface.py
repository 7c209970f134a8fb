"""Give the recipe "sface", as format 3 saved it, its population model."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..networks import NETWORKS
from ..verification import (
    BaseVerifier,
    Calibration,
    EmbeddingVerifier,
    FaceVerifier,
    PopulationNormalizer,
)


def renew_sface(model: object) -> Callable[[np.ndarray], np.ndarray] | None:
    """Change a model whose threshold came from the curve of the plain cosine.

    Parameters
    ----------
    model : object
        As it was read. Any other, such as one that a user calibrated, stays as it is.

    Returns
    -------
    callable or None
        If it was changed, the function from its old templates to new ones.
    """
    if not isinstance(model, FaceVerifier) or not hasattr(model, "operating_point_"):
        return None
    old, point = model.verifier_, model.operating_point_
    was_filled_in = isinstance(getattr(model.verifier, "centre", None), str)
    if point.n_impostor or not (was_filled_in and type(old) is EmbeddingVerifier):
        return None
    if isinstance(old.centre, str):
        return None
    new = PopulationNormalizer().for_network(NETWORKS["sface"]).clear()
    convert = partial(_convert, np.asarray(old.centre), new)
    if len(old.classes_):
        new.set_templates(old.classes_, convert(old.templates_))
    model.verifier, model.verifier_ = PopulationNormalizer(), new
    model.operating_point_ = Calibration(point.target_far).from_curve(
        *new.far_curve() or ()
    )
    return convert


def _convert(centre: np.ndarray, verifier: BaseVerifier, old: np.ndarray) -> np.ndarray:
    """Recover each vector from its centred direction and its length."""
    directions, lengths, counts = old[:, :-3], old[:, -2], old[:, -1].astype(int)
    # The unit vector is the centre plus so much of the direction.
    along = directions @ centre
    reach = np.sqrt(along**2 + 1 - centre @ centre) - along
    samples = verifier.prepare(
        (centre + reach[:, None] * directions) * lengths[:, None]
    )
    # Faces that were pooled are known only by their mean, which stands for each.
    return verifier.add_templates(
        samples.repeat(counts, axis=0), counts.cumsum() - counts
    )
