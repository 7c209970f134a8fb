"""Report on one system: from a protocol, or from score files."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._validation import listing
from ..alignment import FaceNormalizer
from ..datasets import Protocol
from ..detection import EyeLocator
from ..metrics import (
    CMCDisplay,
    DETDisplay,
    EPCDisplay,
    OpenSetDisplay,
    ScoreDistributionDisplay,
    load_scores,
    rank_k_rate,
    save_scores,
)
from ..recipes import make_recipe
from ..verification import trials_needed
from ._data import Data
from ._evaluate import evaluate, search
from ._report import Report, Table, percent, percent_range
from ._result import Result

_N_PICTURES = 10

EYES = {
    "given": "Eyes: given with the data.",
    "auto": "Eyes: located automatically.",
    "cropped": "Eyes: none; the images are taken as cropped.",
}


def report_recipe(
    data: Data,
    recipe: str = "default",
    *,
    grid: dict[str, list[Any]] | None = None,
    far: float | None = None,
    seed: int = 0,
    out: Path | None = None,
) -> Report:
    """Evaluate a recipe, after a search if there is a grid.

    Parameters
    ----------
    data : Data
        The faces.
    recipe : str, default="default"
        A name for :func:`make_recipe`.
    grid : dict of str to list, optional
        Settings to :func:`search` on the evaluation split.
    far : float, optional
        Set the threshold for this FAR, in place of the EER.
    seed : int, default=0
        Seeds the models, and any random split.
    out : Path, optional
        A folder for the scores, the figures and the page.

    Returns
    -------
    report : Report
        The findings.
    """
    model = make_recipe(recipe, data.eyes == "auto", random_state=seed)
    protocol = data.protocol(seed)
    if data.eyes == "auto":
        protocol = protocol.with_samples(EyeLocator().locate(protocol.X)[0])
    best, tried = search(model, grid, protocol) if grid else ({}, [])
    result = evaluate(model.set_params(**best), protocol, far=far)

    report = _rates_report(f"Recipe {recipe} on {data.label}", result, far)
    rank_1 = rank_k_rate(protocol.test[1], result.test.scores, result.classes)
    report.results["test"]["rank_1"] = rank_1
    report.results |= {
        "data": data.name,
        "synthetic": data.kind == "synthetic",
        "recipe": recipe,
        "eyes": data.eyes,
        "seed": seed,
        "best_params": best,
        "search": tried,
        "settings": {
            k: v
            for k, v in model.get_params().items()
            if np.isscalar(v) or k.endswith("shape")
        },
    }
    report.notes += [
        f"{len(result.classes):,} clients; {percent(rank_1)} of their test images "
        "rank them first.",
        EYES[data.eyes],
        *no_face_notes(result.no_face),
    ]
    if tried:
        rows = [[settings_text(t["params"]), percent(t["eer"])] for t in tried]
        report.tables.insert(0, Table("Search", ["Settings", "Evaluation EER"], rows))
        report.notes.append(f"Chosen on the evaluation split: {settings_text(best)}.")
    if out is not None:
        prefix = "Synthetic faces: " * (data.kind == "synthetic")
        _add_figures(report, result, prefix)
        matrix = protocol.test[1], result.test.scores, result.classes
        CMCDisplay.from_predictions(
            *matrix, ax=report.axes("cmc", f"{prefix}Closed set, test")
        )
        if not np.isin(
            protocol.test[1][np.isfinite(matrix[1]).any(axis=1)], result.classes
        ).all():
            ax = report.axes("open-set", f"{prefix}Open set, test")
            OpenSetDisplay.from_predictions(*matrix, ax=ax)
        _add_pictures(report, result, protocol)
        write_scores(result, out)
        report.write(out)
    return report


def report_scores(
    evaluation: Path,
    test: Path | None = None,
    *,
    far: float | None = None,
    out: Path | None = None,
) -> Report:
    """Report on score files.

    Parameters
    ----------
    evaluation : Path
        The scores that set the threshold.
    test : Path, optional
        The scores to apply it to.
    far : float, optional
        Set the threshold for this FAR, in place of the EER.
    out : Path, optional
        A folder for the scores, the figures and the page.

    Returns
    -------
    report : Report
        The findings.
    """
    paths = [evaluation] if test is None else [evaluation, test]
    test_trials = None if test is None else load_scores(test)
    result = Result.from_trials(load_scores(evaluation), test_trials, far)
    report = _rates_report(f"Scores in {listing(paths)}", result, far)
    report.results["files"] = list(map(str, paths))
    if test is None or test.samefile(evaluation):
        report.notes.append("With no separate test scores, these rates are optimistic.")
    if result.evaluation.eer > 0.5:
        report.notes.append(
            "The EER is worse than chance. If these are distances, negate them."
        )
    if out is not None:
        _add_figures(report, result)
        write_scores(result, out, keep=paths)
        report.write(out)
    return report


def settings_text(params: dict[str, Any]) -> str:
    """Show parameters by their last names."""
    return ", ".join(
        f"{name.rpartition('__')[2]}={value}" for name, value in params.items()
    )


def no_face_notes(names: Any) -> list[str]:
    """Say which images had no face, if any."""
    if not len(names):
        return []
    return [
        f"No face was found in {len(names)} of the images: {listing(names)} (the JSON "
        "names all). A client's probe then counts as a false rejection. If the images "
        "are already cropped, use --eyes cropped."
    ]


def write_scores(
    result: Result, folder: Path, prefix: str = "", keep: Any = ()
) -> None:
    """Write each split's trials, but never over one of the files in ``keep``."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, split in result.splits.items():
        path = folder / f"{prefix}scores-{name}.csv"
        is_input = path.exists() and any(path.samefile(source) for source in keep)
        if len(split.trials.people) and not is_input:
            save_scores(split.trials, path)


def _rates_report(title: str, result: Result, far: float | None) -> Report:
    results = result.to_dict() | {"target_far": far}
    splits = [results[name] for name in result.splits]
    lines: dict[str, Any] = {
        "Genuine trials": lambda s: f"{s['n_genuine']:,}",
        "Impostor trials": lambda s: f"{s['n_impostor']:,}",
        "FAR": lambda s: percent(s["far"]),
        "FRR": lambda s: percent(s["frr"]),
        "HTER (95% interval)": lambda s: (
            f"{percent(s['hter'])} ({percent_range(s['intervals']['hter'])})"
        ),
        "EER": lambda s: percent(s["eer"]),
        "FRR at FAR 1%": partial(_frr_at_far, 0.01),
        "FRR at FAR 0.1%": partial(_frr_at_far, 0.001),
        "Minimum detection cost": lambda s: f"{s['min_detection_cost']:.3f}",
        "Minimum Cllr": lambda s: f"{s['min_cllr']:.3f}",
    }
    rows = [[name, *map(cell, splits)] for name, cell in lines.items()]
    point = "the EER" if far is None else f"a FAR of {percent(far)}"
    note = f"Threshold {result.threshold:.4g}, set at {point} on the evaluation split."
    return Report(
        title, results, [note], [Table("Error rates", ["", *result.splits], rows)]
    )


def _frr_at_far(far: float, split: dict[str, Any]) -> str:
    enough = split["n_impostor"] >= trials_needed(far)
    return percent(split["frr_at_far"][str(far)]) if enough else "too few trials"


def _add_figures(report: Report, result: Result, prefix: str = "") -> None:
    trials = {
        name: (s.trials.y_true, s.trials.y_score) for name, s in result.splits.items()
    }
    ax = report.axes("det", f"{prefix}DET, with the operating point")
    for name, split in trials.items():
        DETDisplay.from_predictions(
            *split, threshold=result.threshold, name=name, ax=ax
        )
    ax = report.axes("scores", f"{prefix}Scores, {name}")
    ScoreDistributionDisplay.from_predictions(*split, threshold=result.threshold, ax=ax)
    if result.test:
        ax = report.axes("epc", f"{prefix}Expected performance")
        EPCDisplay.from_predictions(*trials["evaluation"], *trials["test"], ax=ax)


def _add_pictures(report: Report, result: Result, protocol: Protocol) -> None:
    """Show training windows, and the test errors beside the client who was claimed."""
    normalizer = FaceNormalizer((100, 80), eye_distance=0.45, eye_level=0.38)
    enrolled = {
        name: face
        for face, name in zip(*protocol.train, strict=True)
        if face.name not in result.no_face
    }
    names = list(enrolled)[:: -(-len(enrolled) // _N_PICTURES)]
    report.pictures["Aligned training windows"] = [
        (normalizer.fit_transform([enrolled[name]]), [name]) for name in names
    ]
    trials, probes = result.test.trials, protocol.test[0]
    wrong = ((trials.y_score >= result.threshold) != trials.y_true) & np.isfinite(
        trials.y_score
    )
    for heading, genuine in (
        ("Worst false accepts", False),
        ("Worst false rejects", True),
    ):
        errors = np.flatnonzero(wrong & (trials.y_true == genuine))
        distance = np.abs(trials.y_score[errors] - result.threshold)
        groups = report.pictures[
            f"{heading} in the test split (probe, then the client claimed)"
        ] = []
        for i in errors[np.argsort(-distance)][:_N_PICTURES]:
            probe, (subject, claim) = (
                probes[trials.probe[i]],
                trials.people[[trials.subject[i], trials.claim[i]]],
            )
            lines = [
                f"{subject} as {claim}: {trials.y_score[i]:.3g}",
                "/".join(Path(probe.name).parts[-2:]),
            ]
            groups.append((normalizer.fit_transform([probe, enrolled[claim]]), lines))
