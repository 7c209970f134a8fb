"""The report on some results: its notes and tables, and which plots it has."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from .._validation import check_choice, listing
from ..metrics import Trials, compare_systems, rank_k_rate
from ..verification import trials_needed
from ._grouping import group_figures, group_title, groups_table
from ._plots import add_curves, add_group_figures, add_pictures, identification_data
from ._report import Report
from ._result import REPORTED_FARS, Figures, PairResult, Result, Results
from ._table import Table, p_text, percent, percent_range, percent_within, rate_columns

_LONGEST_STEM = 60
_FAILURE_RATES = {"fta": "Failure to acquire", "fmr": "FMR", "fnmr": "FNMR"}
_NO_FACE_EFFECT = (
    "A client's probe then counts as a false rejection, and an impostor's is left out."
)


def build_report(
    title: str,
    results: Results,
    by: str | Sequence[str],
    *,
    draw: bool,
    details: Mapping[str, Figures] | None = None,
    prefix: str = "",
    baseline: str | None = None,
) -> Report:
    """Make the report. ``details`` join each system's JSON; ``prefix`` heads plots."""
    if len({tuple(result.splits) for result in results.values()}) != 1:
        raise ValueError(
            "A report needs at least one result, and the same splits in all."
        )
    check_baseline(baseline, results)
    systems = {name: _figures(result) for name, result in results.items()}
    for name, more in (details or {}).items():
        systems[name] |= more
    first_name, first = next(iter(results.items()))
    if len(results) == 1:
        report = Report(title, systems[first_name])
        report.tables.append(rates_table(report.results))
    else:
        tests = paired_tests(results, baseline)
        report = Report(title, {"systems": systems, "comparisons": tests})
        report.tables.append(
            systems_table(systems, tests, list(first.splits)[-1], baseline)
        )
        if len(results) > 2 and baseline is None:
            report.tables.append(tests_table(tests))
    if isinstance(first, PairResult):
        report.tables.append(folds_table(systems, first))
    if first.reported.tar_at_far:
        report.tables.append(tar_table(results))
    report.notes += by_system(
        {name: result_notes(results[name], systems[name]) for name in results}
    )
    if draw:
        add_curves(report, results, prefix)
        add_pictures(report, results)
        for stem, result in zip(stems(results), results.values(), strict=True):
            report.scores |= score_files(result, f"{stem}-" if len(results) > 1 else "")
    _add_groups(report, results, systems, by, draw)
    return report


def check_baseline(baseline: str | None, names: Collection[str]) -> None:
    """Require a baseline, if there is one, to be among the systems."""
    if baseline is not None:
        check_choice(baseline, "baseline", names)


def _add_groups(
    report: Report,
    results: Results,
    systems: Mapping[str, Figures],
    by: str | Sequence[str],
    draw: bool,
) -> None:
    """Add each grouping's table and plots, and its figures to each system's."""
    columns = {group_title(column): column for column in as_list(by)}
    for stem, (heading, column) in zip(stems(columns), columns.items(), strict=True):
        groups = {name: group_figures(results[name], column) for name in results}
        for name, figures in systems.items():
            figures.setdefault("groups", {})[heading] = groups[name]
        report.tables.append(groups_table(f"by-{stem}", heading, groups))
        if draw:
            add_group_figures(report, f"by-{stem}", heading, groups)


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


def stems(names: Collection[str]) -> list[str]:
    """Turn names into distinct file names that any system and LaTeX accept."""
    words = [re.findall(r"[a-z0-9]+", name.lower()) for name in names]
    plain = ["-".join(parts)[:_LONGEST_STEM] for parts in words]
    if all(plain) and len(set(plain)) == len(plain):
        return plain
    return [f"{number}-{stem}".strip("-") for number, stem in enumerate(plain, 1)]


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
            f" Rank-1 identification rate among {len(result.classes):,} clients: "
            f"{percent(rank_1)}."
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


def rates_table(figures: Figures) -> Table:
    """Tabulate one system, with a column for each split."""
    splits = {name: figures[name] for name in ("evaluation", "test") if name in figures}
    lines: dict[str, Callable[[Figures], str]] = {
        "Genuine trials": lambda split: f"{split['n_genuine']:,}",
        "Impostor trials": lambda split: f"{split['n_impostor']:,}",
        "FAR": lambda split: percent(split["far"]),
        "FRR": lambda split: percent(split["frr"]),
        "HTER (95% interval)": partial(_with_interval, "hter"),
        "EER": lambda split: percent(split["eer"]),
        **{f"FRR at FAR {100 * f:g}%": partial(_frr_at_far, f) for f in REPORTED_FARS},
        "Minimum detection cost": lambda split: f"{split['min_detection_cost']:.3f}",
        "Minimum Cllr": lambda split: f"{split['min_cllr']:.3f}",
    }
    if any(split["fta"] for split in splits.values()):
        lines |= {title: partial(_rate, key) for key, title in _FAILURE_RATES.items()}
    rows = [[name, *map(cell, splits.values())] for name, cell in lines.items()]
    if "accuracy" in figures:
        rows.insert(0, ["Accuracy ± standard error", _accuracy(figures)])
    return Table("rates", "Error rates", ["", *splits], rows)


def tar_table(results: Results) -> Table:
    """Tabulate each system's true-accept rates at fixed FARs."""
    rates = {name: result.reported.tar_at_far for name, result in results.items()}
    fars = min(rates.values(), key=len)
    rows = [
        [f"{far:.0e}".replace("-0", "-"), *(percent(r[far]) for r in rates.values())]
        for far in fars
    ]
    header = ["FAR", *(rates if len(rates) > 1 else ["TAR"])]
    return Table("tar", "True-accept rate at a FAR", header, rows)


def _rate(key: str, split: Figures) -> str:
    return percent(split[key])


def _with_interval(rate: str, split: Figures) -> str:
    return percent_within(split[rate], split["intervals"][rate])


def _frr_at_far(far: float, split: Figures) -> str:
    enough = split["n_impostor"] >= trials_needed(far)
    return percent(split["frr_at_far"][str(far)]) if enough else "too few trials"


def _accuracy(figures: Figures) -> str:
    return f"{percent(figures['accuracy'])} ± {100 * figures['standard_error']:.2f}"


def folds_table(systems: Mapping[str, Figures], result: PairResult) -> Table:
    """Tabulate each system's accuracy in each fold of a pair benchmark."""
    firsts = np.unique(result.folds, return_index=True)[1]
    names = result.test.trials.attributes["fold"][firsts].tolist()
    columns = [figures["fold_accuracies"] for figures in systems.values()]
    rows = [
        [fold, *map(percent, accuracies)]
        for fold, *accuracies in zip(names, *columns, strict=True)
    ]
    return Table("folds", "Accuracy by fold", ["Fold", *systems], rows)


def paired_tests(results: Results, baseline: str | None = None) -> list[Figures]:
    """Compare each system's HTER with the baseline's, or with each better one's."""
    splits = {name: result.reported for name, result in results.items()}
    tests: list[Figures] = []
    pairs = list(combinations(sorted(splits, key=lambda n: splits[n].hter), 2))
    if baseline is not None:
        pairs = [(baseline, name) for name in splits if name != baseline]
    for better, worse in pairs:
        first, second = splits[worse], splits[better]
        try:
            comparison = compare_systems(
                first.trials, first.thresholds, second.trials, second.thresholds
            )
        except ValueError as error:
            raise ValueError(f"{worse} and {better}: {error}") from None
        tests.append({"first": worse, "second": better, **comparison._asdict()})
    adjusted = holm([test["p_value"] for test in tests])
    return [t | {"p_holm": p} for t, p in zip(tests, adjusted, strict=True)]


def holm(p_values: list[float]) -> list[float]:
    """Adjust p-values for their number, by Holm's step-down method."""
    order = np.argsort(p_values)
    factors = np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * factors)
    return np.minimum(adjusted, 1).tolist()


def systems_table(
    systems: Mapping[str, Figures],
    tests: list[Figures],
    split_name: str,
    baseline: str | None = None,
) -> Table:
    """Tabulate the systems side by side, each tested against the baseline or best."""
    best, word = tests[0]["second"], "best" if baseline is None else "baseline"
    has_failures = any(figures[split_name]["fta"] for figures in systems.values())
    against_best = {test["first"]: test for test in tests if test["second"] == best}
    has_ranks = all("rank_1" in figures[split_name] for figures in systems.values())
    cells, records = [], []
    for name, figures in systems.items():
        split, test = figures[split_name], against_best.get(name)
        row: dict[str, str] = {"System": name}
        record: dict[str, object] = {"system": name}
        if "accuracy" in figures:
            row["Accuracy"] = _accuracy(figures)
            record |= {key: figures[key] for key in ("accuracy", "standard_error")}
        row |= {"FAR": percent(split["far"]), "FRR": percent(split["frr"])}
        row |= {"HTER": _with_interval("hter", split), "EER": percent(split["eer"])}
        for rate, interval in split["intervals"].items():
            record |= rate_columns(rate, split[rate], interval)
        record["eer"] = split["eer"]
        for key, title in _FAILURE_RATES.items() if has_failures else ():
            row[title], record[key] = percent(split[key]), split[key]
        if has_ranks:
            row["Rank 1"], record["rank_1"] = percent(split["rank_1"]), split["rank_1"]
        if test is None:
            row |= {f"Above the {word}": word, "p": ""}
            record |= rate_columns(f"above_{word}") | {"p_holm": None}
        else:
            gap, p_value = (test["difference"], test["interval"]), test["p_holm"]
            row |= {f"Above the {word}": percent_within(*gap), "p": p_text(p_value)}
            record |= rate_columns(f"above_{word}", *gap) | {"p_holm": p_value}
        cells.append(row)
        records.append(record)
    note = (
        "Brackets hold 95% intervals, from a bootstrap over people. Each HTER is set "
        f"against the {word} system's on the trials that both have. p is two-sided, "
        "from 2,000 draws, and adjusted by Holm's method for the number of tests."
    )
    rows = [list(row.values()) for row in cells]
    return Table("systems", f"Systems, {split_name}", [*cells[0]], rows, note, records)


def tests_table(tests: list[Figures]) -> Table:
    """Tabulate the comparison of every two systems."""
    header = ["System", "Against", "HTER higher by", "95% interval", "p (Holm)"]
    rows = [
        [
            test["first"],
            test["second"],
            percent(test["difference"]),
            percent_range(test["interval"]),
            p_text(test["p_holm"]),
        ]
        for test in tests
    ]
    return Table("paired-tests", "Paired tests", header, rows)
