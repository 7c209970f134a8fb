"""The sentences at the top of a report."""

from collections.abc import Collection, Mapping

from .._validation import listing
from ._result import PairResult, Result
from ._result_tables import Figures
from ._table import percent

_NO_FACE_EFFECT = (
    "A client's probe then counts as a false rejection, and an impostor's is left out."
)


def by_system(notes: Mapping[str, list[str]]) -> list[str]:
    """Give each note once, after the systems that it is about unless that is all."""
    owners: dict[str, list[str]] = {}
    for name, lines in notes.items():
        for line in lines:
            owners.setdefault(line, []).append(name)
    return [
        line if len(names) == len(notes) else f"{listing(names)}: {line}"
        for line, names in owners.items()
    ]


def result_notes(result: Result | PairResult, figures: Figures) -> list[str]:
    """Say how the threshold was set, and which images had no face."""
    far = result.target_far
    point = None if far is None else f"a FAR of {percent(far)}"
    if isinstance(result, PairResult):
        return _pair_notes(result, point or "the best accuracy")
    note = (
        f"Threshold {result.threshold:.4g}, set at {point or 'the EER'} on the "
        "evaluation split."
    )
    if (rank_1 := figures.get("test", {}).get("rank_1")) is not None:
        note += (
            f" {len(result.classes):,} clients; {percent(rank_1)} of their test images "
            "rank them first."
        )
    if any(split.trials.failed for split in result.splits.values()):
        return [note, *no_face_notes(result.no_face, cause="There is no score for")]
    return [note, *no_face_notes(result.no_face)]


def _pair_notes(result: PairResult, point: str) -> list[str]:
    note = f"Each fold's threshold is set for {point} on "
    if result.n_trained:
        note += (
            f"another fold. Its model is given at least {result.n_trained:,} images, "
            "of people in neither."
        )
    else:
        note += "the others. Nothing is trained."
    effect = f"Their {result.n_missed:,} pairs are decided as two people."
    return [note, *no_face_notes(result.no_face, effect)]


def no_face_notes(
    names: Collection[str],
    effect: str = _NO_FACE_EFFECT,
    cause: str = "No face was found in",
) -> list[str]:
    """Say which images had no face, if any, and what follows."""
    if not len(names):
        return []
    return [
        f"{cause} {len(names)} of the images: {listing(names, 5)} (the "
        f"JSON names all). {effect}"
    ]
