"""Show the result of `calibrate` as tables, as suggested settings and as a plot."""

import math

from dedupd.index.comparison import Search
from dedupd.index.datasets import calibration as names
from dedupd.index.datasets.calibration import Calibration, Method, Row
from dedupd.index.storage.bands import MAX_RADIUS

_WANTED_PRECISION = 0.99
# A fault that shows in one picture of twenty is absent from a sample of 60 once in twenty times.
FEWEST_PICTURES = 60
ODD_RADII = (
    "two hashes nearly always differ in an even number of bits, so an odd radius adds nothing"
)


def _by_name(result: Calibration) -> dict[str, Method]:
    return {method.name: method for method in result.methods}


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _precision_bounds(row: Row, true_pairs: int) -> tuple[float, float]:
    """The range in which the true precision lies, by Wilson's 95% interval."""
    accepted, z = round(row.recall * true_pairs) + row.false_matches, 1.96
    if row.precision is None:
        return 0.0, 1.0
    spread = z * math.sqrt(row.false_matches * row.precision + z * z / 4)
    centre, scale = row.precision * accepted + z * z / 2, accepted + z * z
    return (centre - spread) / scale, (centre + spread) / scale if row.false_matches else 1.0


def _supported(rows: list[Row], default: Row, wanted: float, true_pairs: int) -> Row:
    """Choose the default, unless the sample shows a better row. `rows` go from strict to loose.

    A stricter row is not chosen just because it lost nothing here, since a library has rarer
    kinds of copy than a sample does.
    """
    at = rows.index(default)
    if _precision_bounds(default, true_pairs)[1] < wanted:
        return next((r for r in reversed(rows[:at]) if (r.precision or 0) >= wanted), default)
    sure = (row for row in rows[at:] if _precision_bounds(row, true_pairs)[0] >= wanted)
    return max([default, *sure], key=lambda row: row.recall)


def suggestions(result: Calibration) -> list[str]:
    methods, search = _by_name(result), Search()

    def line(key: str, method: Method, default: float, wanted: float) -> str:
        if result.pictures < FEWEST_PICTURES:
            why = f"it takes {FEWEST_PICTURES} pictures to suggest another, not {result.pictures}"
            return f"{key} = {default:g}  # the default; {why}"
        rows = [row for row in method.rows if row.threshold <= MAX_RADIUS]
        row = _supported(rows, method.at(default), wanted, result.true_pairs)
        measured = f"precision {_share(row.precision)}, recall {row.recall:.2f}"
        note = "the default; " if row.threshold == default else ""
        return f"{key} = {row.threshold:g}  # {note}{measured}"

    lines = [
        "[match]",
        line("radius", methods[names.VERIFIED], search.radius, 1.0),
        line("similar_radius", methods[names.TURNED], search.similar_radius, _WANTED_PRECISION),
    ]
    if embedding := methods.get(names.EMBEDDING):
        lines += ["[semantic]", line("threshold", embedding, embedding.default, _WANTED_PRECISION)]
    return lines


def beside_published(result: Calibration) -> list[tuple[str, float, float | None]]:
    """Each published figure for a synthetic corpus of this kind, and ours."""
    methods = _by_name(result)
    plain, turned = methods[names.PHASH], methods[names.TURNED]

    def of_turns(method: Method) -> float:
        return (method.recall_by_kind["rotate 90°"] + method.recall_by_kind["mirror"]) / 2

    return [
        ("pHash ≤ 2, precision", 0.45, plain.at(2).precision),
        ("pHash ≤ 2, F1", 0.45, plain.at(2).f1),
        ("pHash ≤ 10, precision", 0.11, plain.at(10).precision),
        ("pHash ≤ 10, recall", 0.67, plain.at(10).recall),
        ("pHash ≤ 2 + histogram, precision", 0.99, methods[names.SCREENED].at(2).precision),
        ("90° and mirror, recall in one turn", 0.0, of_turns(plain)),
        ("90° and mirror, recall in eight turns", 1.0, of_turns(turned)),
    ]


def _table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligned = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
    return ["  ".join(row) for row in aligned]


def tables(result: Calibration, synthetic: bool) -> list[str]:
    methods = result.methods
    lines = [
        f"Compared {result.files:,} files in {result.pairs:,} pairs, "
        f"of which {result.true_pairs:,} are the same picture.",
        "Recall is the share of those that a method finds.",
        "Precision is the share of its matches that are right.",
    ]
    by_kind = [
        ["", *(method.name.replace("pHash ", "").replace("pHash, ", "") for method in methods)],
        ["threshold", *(f"{method.default:g}" for method in methods)],
        *([k, *(_share(m.recall_by_kind[k]) for m in methods)] for k in methods[0].recall_by_kind),
    ]
    lines += ["", "Recall by transformation", *_table(by_kind)]
    by_threshold = [["", "threshold", "precision", "recall", "F1", "false matches"]] + [
        [
            m.name,
            f"{r.threshold:g}",
            *map(_share, (r.precision, r.recall, r.f1)),
            f"{r.false_matches:,}",
        ]
        for m in methods
        for r in m.rows
    ]
    lines += ["", "By threshold", *_table(by_threshold)]
    lines += ["Verification is meant to reject edited pictures, which lowers its recall here."]
    if synthetic:
        figures = [[what, *map(_share, pair)] for what, *pair in beside_published(result)]
        lines += ["", "Beside the published result", *_table([["", "published", "here"], *figures])]
    return [*lines, "", f"Suggested settings ({ODD_RADII}):", *suggestions(result)]


def plot(result: Calibration, path: str) -> None:
    """Draw the result, in the format that the suffix of `path` names."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 6), layout="constrained")
    curves, grid = figure.subplots(1, 2)
    for method in result.methods:
        rows = [row for row in method.rows if row.precision is not None]
        recalls, precisions = [row.recall for row in rows], [row.precision or 0 for row in rows]
        [line] = curves.plot(recalls, precisions, marker=".", label=method.name)
        if (default := method.at(method.default)).precision is not None:
            curves.plot(
                default.recall, default.precision, "o", color=line.get_color(), markersize=9
            )
    curves.set(xlabel="recall", ylabel="precision", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    curves.set_title("By threshold; the large dot is the default")
    curves.legend(loc="lower left")
    kinds = list(result.methods[0].recall_by_kind)
    recall = [[method.recall_by_kind[kind] for method in result.methods] for kind in kinds]
    figure.colorbar(grid.imshow(recall, vmin=0, vmax=1, aspect="auto", cmap="viridis"))
    grid.set_yticks(range(len(kinds)), kinds, parse_math=False)
    grid.set_xticks(range(len(result.methods)), list(_by_name(result)), rotation=35, ha="right")
    grid.set_title("Recall by transformation, at the default threshold")
    figure.savefig(path, dpi=110)
