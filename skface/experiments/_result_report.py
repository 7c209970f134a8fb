"""Report on results, from any estimator or from score files."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from .._validation import listing
from ..metrics import Trials, load_scores, rank_k_rate
from ._fusion import fuse
from ._grouping import group_figures, group_title
from ._report import Folder, Report, report_outputs
from ._result import PairResult, Result
from ._result_figures import (
    Results,
    add_curves,
    add_group_figures,
    add_pictures,
    identification_data,
)
from ._result_tables import (
    Figures,
    folds_table,
    groups_table,
    paired_tests,
    rates_table,
    systems_table,
    tests_table,
)
from ._table import percent

File = str | os.PathLike[str]


def report_results(
    results: Result | PairResult | Results,
    *,
    by: str | Sequence[str] = (),
    title: str = "Face verification",
    out: Folder | None = None,
) -> Report:
    """Report on one result, or compare several.

    Parameters
    ----------
    results : Result, PairResult, or dict of str to either
        From :func:`evaluate` with any estimator, :func:`fuse` or
        :meth:`Result.from_trials`. Several must be from the same trials.
    by : str or list of str, default=()
        Give errors by each of these: one of the protocol's attributes, or a regular
        expression whose one group is searched for in each probe's name.
    title : str, default="Face verification"
        The heading.
    out : path-like, optional
        A folder for the page, the tables, the figures and the scores.

    Returns
    -------
    report : Report
        The findings. It has figures only with ``out``.

    Examples
    --------
    >>> from skface import evaluate, make_recipe
    >>> from skface.datasets import make_faces, make_protocol
    >>> protocol = make_protocol(*make_faces(10, 6, random_state=0))
    >>> report = report_results(evaluate(make_recipe("gmm-40x32"), protocol))
    >>> report.tables[0].rows[0]
    ['Genuine trials', '14', '14']
    """
    named = dict(results) if isinstance(results, Mapping) else {"system": results}
    outputs = None if out is None else report_outputs(out, [title, *named])
    report = build_report(title, named, by, draw=outputs is not None)
    if outputs:
        report.write(outputs)
    return report


def report_scores(
    evaluation: File | Mapping[str, File | Sequence[File]],
    test: File | None = None,
    *,
    far: float | None = None,
    by: str | Sequence[str] = (),
    fused: bool = False,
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
    out : path-like, optional
        A folder for the page, the tables, the figures and the scores.

    Returns
    -------
    report : Report
        The findings.
    """
    if isinstance(evaluation, Mapping) and test is not None:
        raise ValueError("With several systems, each gives its own test file.")
    given = evaluation if isinstance(evaluation, Mapping) else {"system": evaluation}
    systems = {name: _paths(files, test) for name, files in given.items()}
    inputs = [path for paths in systems.values() for path in paths]
    outputs = None if out is None else report_outputs(out, ["metrics", *inputs], inputs)
    results = {name: _load(paths, far) for name, paths in systems.items()}
    if fused:
        add_fusion(results, far)

    title = f"Scores in {listing(inputs)}"
    details = {name: {"files": list(map(str, systems[name]))} for name in systems}
    report = build_report(title, results, by, draw=bool(outputs), details=details)
    if any(paths[0].samefile(paths[-1]) for paths in systems.values()):
        report.notes.append("With no separate test scores, these rates are optimistic.")
    if poor := [name for name in results if results[name].evaluation.eer > 0.5]:
        whose = f" of {listing(poor)}" if len(results) > 1 else ""
        report.notes.append(
            f"The EER{whose} is worse than chance. If these are distances, negate them."
        )
    if not all(len(result.evaluation.trials.people) for result in results.values()):
        report.notes.append("Without identities, the intervals are too narrow.")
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


def _load(paths: list[Path], far: float | None) -> Result:
    evaluation, *test = map(load_scores, paths)
    return Result.from_trials(evaluation, test[0] if test else None, far)


def add_fusion(results: dict, far: float | None) -> None:
    """Add the fusion of all the results, under the name "fused"."""
    if "fused" in results:
        raise ValueError("The name 'fused' is kept for the fusion of the systems.")
    results["fused"] = fuse(list(results.values()), far)


def build_report(
    title: str,
    results: Results,
    by: str | Sequence[str],
    *,
    draw: bool,
    details: Mapping[str, Figures] | None = None,
    prefix: str = "",
) -> Report:
    """Make the report. ``details`` join each system's JSON; ``prefix`` heads plots."""
    if len({tuple(result.splits) for result in results.values()}) != 1:
        raise ValueError(
            "A report needs at least one result, and the same splits in all."
        )
    systems = {name: _figures(result) for name, result in results.items()}
    for name, more in (details or {}).items():
        systems[name] |= more
    first_name, first = next(iter(results.items()))
    if len(results) == 1:
        report = Report(title, systems[first_name])
        report.tables.append(rates_table(report.results))
    else:
        tests = paired_tests(results)
        report = Report(title, {"systems": systems, "comparisons": tests})
        report.tables.append(systems_table(systems, tests, list(first.splits)[-1]))
        if len(results) > 2:
            report.tables.append(tests_table(tests))
    if isinstance(first, PairResult):
        report.tables.append(folds_table(systems))
    report.notes += by_system(
        {name: _notes(results[name], systems[name]) for name in results}
    )
    if draw:
        add_curves(report, results, prefix)
        add_pictures(report, results)
        for stem, result in zip(_stems(results), results.values(), strict=True):
            report.scores |= score_files(result, f"{stem}-" if len(results) > 1 else "")

    columns = {group_title(column): column for column in as_list(by)}
    for stem, (heading, column) in zip(_stems(columns), columns.items(), strict=True):
        groups = {
            name: group_figures(result, column) for name, result in results.items()
        }
        for name, figures in systems.items():
            figures.setdefault("groups", {})[heading] = groups[name]
        report.tables.append(groups_table(f"by-{stem}", heading, groups))
        if draw:
            add_group_figures(report, f"by-{stem}", heading, groups)
    return report


def as_list(by: str | Sequence[str]) -> list[str]:
    """Accept one text, or several."""
    return [by] if isinstance(by, str) else list(by)


def score_files(result: Result | PairResult, prefix: str) -> dict[str, Trials]:
    """Name a file for each split whose trials have identities."""
    return {
        f"{prefix}scores-{name}.csv": split.trials
        for name, split in result.splits.items()
        if len(split.trials.people)
    }


def _stems(names: Collection[str]) -> list[str]:
    """Turn names into distinct file names that any system and LaTeX accept."""
    stems = [re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60] for name in names]
    if all(stems) and len(set(stems)) == len(stems):
        return stems
    return [f"{number}-{stem}".strip("-") for number, stem in enumerate(stems, 1)]


def _figures(result: Result | PairResult) -> Figures:
    figures = result.to_dict()
    if matrix := identification_data(result):
        y, scores, classes = matrix
        figures["test"]["rank_1"] = rank_k_rate(y, scores, classes)
    return figures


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


def _notes(result: Result | PairResult, figures: Figures) -> list[str]:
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
    effect: str = "A client's probe then counts as a false rejection, and an "
    "impostor's is left out.",
    cause: str = "No face was found in",
) -> list[str]:
    """Say which images had no face, if any, and what follows."""
    if not len(names):
        return []
    return [
        f"{cause} {len(names)} of the images: {listing(names, 5)} (the "
        f"JSON names all). {effect}"
    ]
