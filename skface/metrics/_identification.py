"""Closed-set and open-set identification rates.

Each function takes the labels ``y``, an ``(n_probes, n_clients)`` matrix of scores,
and the ``classes`` of its columns. A label that is not among them is a stranger.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._validation import check_count
from ._rates import Curve
from ._trials import check_score_matrix


class OpenSetRates(NamedTuple):
    """The share of clients rightly named, and of strangers given any name."""

    detection_identification_rate: float
    false_alarm_rate: float


def _ranks(scores: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rank and score of each client's probe. Ties count against it.

    ``scores`` is (n_probes, n_clients), and ``own`` (n_probes,) holds each probe's
    own column or -1. A probe with no face ranks after the last client.
    """
    if not (own >= 0).any():
        raise ValueError("No probe belongs to a client, so none can be identified.")
    rows = scores[own >= 0]
    genuine = rows[np.arange(len(rows)), own[own >= 0]]
    ranks = (rows >= genuine[:, None]).sum(axis=1)
    return np.where(genuine > -np.inf, ranks, scores.shape[1] + 1), genuine


def cmc_curve(y: ArrayLike, scores: ArrayLike, classes: ArrayLike) -> np.ndarray:
    """Return the cumulative match curve: the rates at ranks 1 to n_clients.

    Parameters
    ----------
    y : array-like of shape (n_probes,)
        Who is in each probe. None, or a label not in ``classes``, is a stranger.
    scores : array-like of shape (n_probes, n_clients)
        Each probe's score for each client.
    classes : array-like of shape (n_clients,)
        The client of each column.

    Returns
    -------
    rates : ndarray of shape (n_clients,)
        The share of clients' probes whose own client is at that rank or better.

    Examples
    --------
    >>> cmc_curve(["a", "b", None], [[2, 1], [2, 1], [0, 0]], ["a", "b"])
    array([0.5, 1. ])
    """
    scores, own = check_score_matrix(y, scores, classes)
    ranks, _ = _ranks(scores, own)
    n_clients = scores.shape[1]
    counts = np.bincount(ranks - 1, minlength=n_clients)[:n_clients]
    return counts.cumsum() / len(ranks)


def rank_k_rate(
    y: ArrayLike, scores: ArrayLike, classes: ArrayLike, k: int = 1
) -> float:
    """Return the share of clients' probes whose own client is among the ``k`` best.

    Parameters
    ----------
    y : array-like of shape (n_probes,)
        Who is in each probe. None, or a label not in ``classes``, is a stranger.
    scores : array-like of shape (n_probes, n_clients)
        Each probe's score for each client.
    classes : array-like of shape (n_clients,)
        The client of each column.
    k : int, default=1
        The worst rank that counts.

    Returns
    -------
    rate : float
        The rate, from 0 to 1. Strangers are left out, and a tie counts against the
        probe.
    """
    return float(cmc_curve(y, scores, classes)[: check_count(k, "k")][-1])


def _open_set(y: ArrayLike, scores: ArrayLike, classes: ArrayLike) -> Curve:
    """Restate the open set as trials: hits as genuine, strangers' best as impostors."""
    scores, own = check_score_matrix(y, scores, classes)
    ranks, genuine = _ranks(scores, own)
    alarms = scores[own < 0].max(axis=1)
    alarms = alarms[alarms > -np.inf]
    if not len(alarms):
        raise ValueError("Open-set rates need probes of strangers, and there are none.")
    hits = np.where(ranks == 1, genuine, -np.inf)
    is_hit = np.arange(len(hits) + len(alarms)) < len(hits)
    return Curve(is_hit, np.append(hits, alarms))


def open_set_rates(
    y: ArrayLike, scores: ArrayLike, classes: ArrayLike, threshold: float
) -> OpenSetRates:
    """Return the open-set rates at a threshold.

    A hit needs rank 1 and the threshold. A stranger raises a false alarm when
    their best score reaches it.

    Parameters
    ----------
    y : array-like of shape (n_probes,)
        Who is in each probe. None, or a label not in ``classes``, is a stranger.
    scores : array-like of shape (n_probes, n_clients)
        Each probe's score for each client.
    classes : array-like of shape (n_clients,)
        The client of each column.
    threshold : float
        The lowest score that is accepted.

    Returns
    -------
    detection_identification_rate : float
        The share of clients' probes that are rightly named.
    false_alarm_rate : float
        The share of strangers' probes that get any name.
    """
    rates = _open_set(y, scores, classes).rates(threshold)
    return OpenSetRates(1 - rates.frr, rates.far)


def open_set_curve(
    y: ArrayLike, scores: ArrayLike, classes: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the open-set rates over all thresholds.

    Parameters
    ----------
    y : array-like of shape (n_probes,)
        Who is in each probe. None, or a label not in ``classes``, is a stranger.
    scores : array-like of shape (n_probes, n_clients)
        Each probe's score for each client.
    classes : array-like of shape (n_clients,)
        The client of each column.

    Returns
    -------
    false_alarm_rate : ndarray of shape (n_thresholds,)
        The share of strangers' probes that get any name.
    detection_identification_rate : ndarray of shape (n_thresholds,)
        The share of clients' probes that are rightly named.
    thresholds : ndarray of shape (n_thresholds,)
        In increasing order.
    """
    curve = _open_set(y, scores, classes)
    thresholds = np.union1d(curve.corners(), curve.impostor.scores)
    return curve.far(thresholds), 1 - curve.frr(thresholds), thresholds
