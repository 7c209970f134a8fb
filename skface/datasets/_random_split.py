"""Make a protocol for data that has none."""

import warnings
from collections.abc import Collection, Mapping

import numpy as np
from sklearn.utils import check_consistent_length, check_random_state

from .._validation import group_rows, listing
from ..photos import as_samples, sample_names
from ._columns import as_attributes, as_subjects
from ._protocol import CLIENT_SPLITS, Protocol, first_copies

# If there are impostors, there are so many of them, and of clients.
_FEWEST_OF_EACH = 2


def make_protocol(
    X: Collection,
    y: Collection,
    *,
    attributes: Mapping[str, Collection] | None = None,
    impostor_share: float = 0.32,
    random_state: int | np.random.RandomState | None = 0,
) -> Protocol:
    """Split labelled samples at random, in the style of the Lausanne protocol.

    Impostors are parted between evaluation and test, about one to two. A client's
    samples go in turn to train, evaluation and test. People with fewer than three
    samples can only be impostors. With fewer than four people, clients claim each
    other.

    Exact copies of a sample are left out, with a warning, and named in the
    protocol's ``duplicates``. If they have different labels, none of them is kept.

    Parameters
    ----------
    X : faces, paths, or any array with one entry per sample
        The samples.
    y : array of shape (n_samples,)
        Who is in each.
    attributes : dict of str to array of shape (n_samples,), or DataFrame, optional
        More about each sample, as for :class:`~skface.Protocol`.
    impostor_share : float, default=0.32
        Share of the people who are not enrolled, as in XM2VTS.
    random_state : int or RandomState, default=0
        Seeds the split.

    Returns
    -------
    Protocol
        The samples, with their subjects and splits.
    """
    if not 0 <= impostor_share < 1:
        raise ValueError(f"impostor_share must be in [0, 1), not {impostor_share}.")
    samples, subjects = as_samples(X), as_subjects(y)
    columns = as_attributes(attributes)
    check_consistent_length(samples, subjects, *columns.values())
    kept = _distinct(samples, subjects)
    duplicates = sample_names(samples)[~kept].tolist()
    if duplicates:
        warnings.warn(
            f"Left out {len(duplicates)} of {len(kept)} samples as exact duplicates: "
            f"{listing(duplicates, 5)}.",
            stacklevel=2,
        )
        samples, subjects = samples[kept], subjects[kept]
        columns = {name: column[kept] for name, column in columns.items()}
    splits = _draw_splits(subjects, impostor_share, check_random_state(random_state))
    protocol = Protocol(samples, subjects, splits, columns)
    protocol.duplicates = tuple(duplicates)
    return protocol


def _distinct(samples: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Mark the first copy of each sample, unless its copies disagree on who it is."""
    first = first_copies(samples)
    kept = first == np.arange(len(samples))
    kept[first[subjects[first] != subjects]] = False
    return kept


def _draw_splits(
    subjects: np.ndarray, impostor_share: float, rng: np.random.RandomState
) -> np.ndarray:
    _, groups = group_rows(subjects)
    people = [groups[i] for i in rng.permutation(len(groups))]
    # Impostors come first, starting with those who have too few samples for a client.
    people.sort(key=lambda rows: len(rows) >= len(CLIENT_SPLITS))
    n_few = sum(len(rows) < len(CLIENT_SPLITS) for rows in people)
    if n_few == len(people):
        raise ValueError("Nobody has three samples, for train, evaluation and test.")
    wanted = 0
    if impostor_share and len(people) >= 2 * _FEWEST_OF_EACH:
        wanted = round(impostor_share * len(people))
        wanted = min(max(wanted, _FEWEST_OF_EACH), len(people) - _FEWEST_OF_EACH)
    n_impostors = max(n_few, wanted)

    splits = np.empty(len(subjects), dtype=object)
    for i, rows in enumerate(people):
        if i < n_impostors:
            splits[rows] = "test" if i % 3 else "evaluation"
        else:
            splits[rng.permutation(rows)] = np.resize(CLIENT_SPLITS, len(rows))
    return splits
