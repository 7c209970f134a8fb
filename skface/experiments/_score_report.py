"""Report on score files."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap, zip_longest
from pathlib import Path

from .._validation import listing
from ..metrics import load_scores
from ._fusion import add_fusion
from ._report import File, Folder, Report, report_outputs
from ._result import Result
from ._result_report import build_report


def report_scores(
    evaluation: File | Mapping[str, File | Sequence[File]],
    test: File | None = None,
    *,
    far: float | None = None,
    by: str | Sequence[str] = (),
    fused: bool = False,
    baseline: str | None = None,
    trials: Sequence[File] = (),
    out: Folder | None = None,
) -> Report:
    """Report on one system's score files, or compare several systems'.

    Parameters
    ----------
    evaluation : path-like, or dict
        The scores that set the threshold. For several systems, each one's name with
        that file, or with its evaluation and test files.
    test : path-like, optional
        For one system, the scores to apply the threshold to.
    far : float, optional
        Set the threshold for this FAR, in place of the EER.
    by : str or list of str, default=()
        Give errors by each of these; see :func:`report_results`.
    fused : bool, default=False
        Add the systems' fusion.
    baseline : str, optional
        The system that the others are tested against; by default the best.
    trials : list of path-like, default=()
        For Kaldi's scores, the trial list of each split; see :func:`load_scores`.
    out : path-like, optional
        A folder for the page, the tables, the figures and the scores.

    Returns
    -------
    report : Report
        The report, with its ``tables``, its ``notes`` and the numbers in ``results``.
    """
    if isinstance(evaluation, Mapping) and test is not None:
        raise ValueError("With several systems, each gives its own test file.")
    given = evaluation if isinstance(evaluation, Mapping) else {"system": evaluation}
    systems = {name: _paths(files, test) for name, files in given.items()}
    inputs = [path for paths in systems.values() for path in paths]
    outputs = None if out is None else report_outputs(out, ["metrics", *inputs], inputs)
    results = {name: _load(paths, trials, far) for name, paths in systems.items()}
    if fused:
        add_fusion(results, far)

    title = f"Scores in {listing(inputs)}"
    details = {name: {"files": list(map(str, systems[name]))} for name in systems}
    report = build_report(
        title, results, by, draw=bool(outputs), details=details, baseline=baseline
    )
    report.notes += _cautions(systems, results)
    if outputs:
        if outputs.folder.resolve() in [path.resolve().parent for path in inputs]:
            report.scores.clear()  # Copies would only be mistaken for the originals.
        report.write(outputs)
    return report


def _paths(files: File | Sequence[File], test: File | None) -> list[Path]:
    files = [files] if isinstance(files, str | os.PathLike) else files
    paths = [Path(file) for file in (*files, test) if file is not None]
    if len(paths) not in (1, 2):
        raise ValueError(f"A system has one or two score files, not {len(paths)}.")
    return paths


def _load(paths: list[Path], trials: Sequence[File], far: float | None) -> Result:
    if trials and len(trials) != len(paths):
        raise ValueError(f"Give a trial list for each of {listing(paths)}.")
    evaluation, *test = starmap(load_scores, zip_longest(paths, trials))
    return Result.from_trials(evaluation, test[0] if test else None, far)


def _cautions(
    systems: Mapping[str, list[Path]], results: Mapping[str, Result]
) -> Iterator[str]:
    if any(paths[0].samefile(paths[-1]) for paths in systems.values()):
        yield "With no separate test scores, these rates are optimistic."
    if poor := [name for name in results if results[name].evaluation.eer > 0.5]:
        whose = f" of {listing(poor)}" if len(results) > 1 else ""
        yield (
            f"The EER{whose} is worse than chance. If these are distances, negate them."
        )
    if not all(len(result.evaluation.trials.people) for result in results.values()):
        yield "Without identities, the intervals are too narrow."
