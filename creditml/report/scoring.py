"""A scoring run's summary, in a few lines for a terminal or a log."""

from collections.abc import Mapping
from typing import Any

from creditml.report.formats import plural

_CLEAR = 2  # Chance seldom passes this multiple of the critical value, even over many columns.


def summary_lines(summary: Mapping[str, Any], out: str) -> list[str]:
    rows, drift = summary["rows"], summary["drift"]
    lines = [f"Scored {plural(rows['scored'], 'row')} into {out}."]
    if rows["rejected"]:
        lines.append(f"No score for {plural(rows['rejected'], 'row')}: see the column error.")
    lines += _counted("Decisions", summary["decisions"])
    lines += _counted("Categories new to the model", summary["unseen"])
    if drift is None:
        return [*lines, "Drift was not checked: the model does not describe its training data."]
    columns = [("the score", drift["score"]), *drift["features"].items()]
    outside = {name: one["out_of_range"] for name, one in drift["features"].items()}
    lines += _counted("Values outside the training range", outside)
    for verdict, title in (("drift", "Drift in"), ("watch", "Some movement in")):
        found = [
            f"{name} (PSI {one['psi']:.2f})" for name, one in columns if one["verdict"] == verdict
        ]
        lines += [f"{title} {', '.join(found)}."] * bool(found)
    drifted = [one for _, one in columns if one["verdict"] == "drift"]
    if drifted and all(
        one["psi"] < _CLEAR * one["critical"] and one["blank"] < rows["scored"] for one in drifted
    ):
        lines.append(
            "With so few rows that may be chance, which passes a column's critical value one time "
            f"in twenty. {plural(len(columns), 'column')} were checked."
        )
    if unjudged := [name for name, one in columns if one["verdict"] == "too few"]:
        where = f" in {', '.join(unjudged)}" * (len(unjudged) < len(columns))
        lines.append(f"Too few rows to judge drift{where}.")
    elif not drift["alert"]:
        lines.append(f"No drift alert. The score's PSI is {drift['score']['psi']:.3f}.")
    return lines


def _counted(title: str, counts: Mapping[str, int]) -> list[str]:
    parts = [f"{name} {count:,}" for name, count in counts.items() if count]
    return [f"{title}: {', '.join(parts)}."] * bool(parts)
