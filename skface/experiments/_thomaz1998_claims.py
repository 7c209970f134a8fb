"""What Thomaz, Feitosa and Veiga (1998) say in sections 6 and 7, checked."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ._report import Report
from ._table import Table, percent

#: The classifiers in the paper's figures.
SHOWN = ["Euclidean", "Mahalanobis", "RBF forward", "RBF mixture, K=60"]
_DISTANCES, _RBFS, _MIXTURE = slice(0, 2), slice(2, 4), 3
_POINT = 0.01

_NOTE = (
    "The paper gives its rates only as curves, so these are the values in its text. "
    "We read 'clearly' as over 1 point, 'around' as within 1 point or 20 neurons, "
    "'near' and 'best number' as within half a point, and 'yes' as at all sizes but "
    "one."
)


class _Claim(NamedTuple):
    claim: str
    paper: str
    ours: str
    holds: bool | np.bool_
    otherwise: str = "no"

    @property
    def row(self) -> list[str]:
        agrees = "yes" if self.holds else self.otherwise
        return [self.claim, self.paper, self.ours, agrees]


def add_claims(report: Report) -> None:
    """Put first a table of the paper's claims, beside the report's results."""
    results = report.results
    claims = [*_on_rates(results), *_on_spread(results), *_on_neurons(results)]
    rows = [claim.row for claim in claims]
    keys = ("claim", "paper", "ours", "agrees")
    results["claims"] = [dict(zip(keys, row, strict=True)) for row in rows]
    header = ["Claim", "Paper", "Here", "Agrees"]
    report.tables.insert(0, Table("claims", "The paper's claims", header, rows, _NOTE))


def _curves(results: dict[str, Any], statistic: str) -> np.ndarray:
    """Return a statistic of the four classifiers, as (4, n_sizes)."""
    return np.array([results["rates"][name][statistic] for name in SHOWN])


def _wins(claim: str, paper: str, curves: np.ndarray) -> _Claim:
    """Count the sizes at which no curve is above the mixture's."""
    n_wins = np.sum(curves[_MIXTURE] >= curves.max(axis=0) - 1e-9)
    n_sizes = curves.shape[1]
    ours = f"at {n_wins} of {n_sizes} sizes"
    return _Claim(claim, paper, ours, n_wins >= n_sizes - 1)


def _on_rates(results: dict[str, Any]) -> Iterator[_Claim]:
    mean, sizes = _curves(results, "mean"), np.array(results["n_eigenfaces"])
    few, many = mean[:, sizes < 20], mean[:, sizes > 25]
    lead = np.min(few[_RBFS].min(axis=0) - few[_DISTANCES].max(axis=0))
    yield _Claim(
        "Under 20 eigenfaces, both RBFs beat both distances",
        "clearly",
        f"by {100 * lead:.1f} points or more",
        lead > _POINT,
    )
    peaks = mean.max(axis=1)
    yield _Claim(
        "Peak rates of the forward and mixture RBFs",
        "around 98%",
        " and ".join(map(percent, peaks[_RBFS])),
        np.all(abs(peaks[_RBFS] - 0.98) <= _POINT),
        "ours are higher" if peaks[_RBFS].min() > 0.98 else "no",
    )
    needed = sizes[np.argmax(mean >= peaks[:, None] - _POINT / 2, axis=1)]
    yield _Claim(
        "The RBFs are near their peak with fewer eigenfaces",
        "yes",
        "{2} and {3}, against {0} and {1}".format(*needed),
        needed[_RBFS].max() < needed[_DISTANCES].min(),
    )
    yield _Claim(
        "Rates of all four above 25 eigenfaces",
        "96% to 99%",
        f"{percent(many.min())} to {percent(many.max())}",
        round(100 * many.min()) >= 96 and round(100 * many.max()) <= 99,
    )
    yield _wins("The mixture is best above 25 eigenfaces", "yes", many)


def _on_spread(results: dict[str, Any]) -> Iterator[_Claim]:
    spread, lowest = _curves(results, "std"), _curves(results, "min")
    yield _wins("The mixture varies least between splits", "at 10 of 11 sizes", -spread)
    yield _wins("The mixture's worst split is the best", "yes", lowest)


def _on_neurons(results: dict[str, Any]) -> Iterator[_Claim]:
    peaks = {
        name.partition("K=")[2]: max(rates["mean"])
        for name, rates in results["rates"].items()
        if "K=" in name
    }
    best = max(peaks, key=peaks.__getitem__)
    yield _Claim(
        "The best number of neurons for the mixture",
        "60",
        f"{best}, with {percent(peaks[best])}; 60 gives {percent(peaks['60'])}",
        peaks["60"] >= peaks[best] - _POINT / 2,
    )
    n_neurons = np.mean(results["neurons"]["mean"])
    yield _Claim(
        "Neurons that forward selection takes",
        "around 100",
        f"{n_neurons:.0f} on average",
        abs(n_neurons - 100) <= 20,
    )
