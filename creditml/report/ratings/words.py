"""The results on ratings, in words."""

import polars as pl

from creditml.report import formats
from creditml.report.champion import auc_sentence, champion_sentence
from creditml.report.findings import Findings

_FAR_TOO_BLANK = 0.5  # A share of the features.
_KEEPS_ROWS = (
    "Every model file carries the ordinal SVM, whose support vectors are rated issuers' ranked "
    "ratios, and this report names issuers. Guard both as you do the data."
)


def verdict(findings: Findings) -> list[str]:
    """Which model, what to expect of it, how near its ratings come, and whom to look at."""
    return [
        champion_sentence(findings),
        _expectation(findings),
        _grades(findings),
        _lists(findings),
    ]


def cautions(findings: Findings) -> list[str]:
    found = [_no_signal(findings), _split(findings), _blank(findings), _KEEPS_ROWS]
    notes = [note for note in findings.record["notes"] if "keeps training rows" not in note]
    return [*filter(None, found), *notes]


def _expectation(findings: Findings) -> str:
    model, alike = findings.expected, "are all on one side of investment grade"
    sentence = auc_sentence(findings, "rating", alike, " for investment grade")
    if findings.metric(model, "auc")["value"] is None:
        return sentence
    apart = {
        row["issuers"]: row for row in findings.rows("seen_issuers", model=model, metric="auc")
    }
    if "seen" in apart:
        unseen = apart.get("unseen", {"value": None, "rows": 0})
        count = formats.plural(unseen["rows"], "rating")
        sentence += (
            f" That includes issuers it had trained on. On the {count} of unseen ones, as unrated "
            f"issuers are, the AUC is {formats.decimal(unseen['value'])}."
        )
    return sentence


def _grades(findings: Findings) -> str:
    exact, near = (
        [
            formats.percent(row["value"])
            for row in (
                findings.metric(findings.expected, name),
                *findings.rows("baseline", metric=name),
            )
        ]
        for name in ("exact_grade", "within_one_grade")
    )
    return (
        f"The implied letter grade is the agency's for {exact[0]} of ratings, and within one grade "
        f"for {near[0]}. Giving everyone the median rating scores {exact[1]} and {near[1]}."
    )


def _lists(findings: Findings) -> str:
    kinds, implied = findings.tables["disagreements"]["kind"], findings.tables["implied_ratings"]
    angels, stars = (
        formats.plural(int((kinds == kind).sum()), f"possible {kind}")
        for kind in ("fallen angel", "rising star")
    )
    sentence = f"The ratios point to {angels} and {stars}."
    if implied.is_empty():
        return f"{sentence} Every row has a rating, so none is implied."
    sound = formats.count(int((implied["p_investment_grade"] >= 0.5).sum()))
    unrated = formats.plural(len(implied), "unrated row")
    return f"{sentence} The implied rating is investment grade for {sound} of {unrated}."


def _no_signal(findings: Findings) -> str:
    low = findings.metric(findings.expected, "auc")["low"]
    if low is None or low > 0.5:
        return ""
    return (
        "The features tell investment grade from the rest no better than chance, so do not use "
        "the implied ratings or the lists."
    )


def _split(findings: Findings) -> str:
    if "group" not in findings.scenario["data"]:
        return (
            "There is no data.group, so every row counts as a different issuer. If an issuer has "
            "several rows, the models were tested on issuers that they knew, and these results "
            "are too good. Name the issuer's column in data.group."
        )
    if findings.point_in_time:
        return ""
    return (
        "This backtest is not point in time: a model may have trained on ratings given after "
        "those that it was tested on."
    )


def _blank(findings: Findings) -> str:
    most = _FAR_TOO_BLANK * len(findings.record["column_types"])
    count = len(findings.tables["implied_ratings"].filter(pl.col("blank_features") > most))
    if not count:
        return ""
    return (
        f"Over half of the features are blank in {formats.plural(count, 'unrated row')}, whose "
        "implied ratings say little. The column blank_features marks them."
    )
