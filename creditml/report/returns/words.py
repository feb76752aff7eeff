"""The results in words."""

from creditml.report import formats
from creditml.report.findings import Findings, Row, is_clear, limits
from creditml.report.returns.figures import basis_points, chance, signed_percent, yearly


def verdict(findings: Findings) -> list[str]:
    """Whether anything beats the mean, what to expect, and what trading would have earned."""
    sentences = [_wins(findings), _champion(findings), _trading(findings), _direction(findings)]
    return [sentence for sentence in sentences if sentence]


def cautions(findings: Findings) -> list[str]:
    """What should temper the verdict in this run."""
    found = list(findings.record["notes"])
    if not findings.point_in_time:
        found.append(
            "This backtest is not point in time: a model may train on returns that came after "
            'those it is tested on. Use backtest.scheme = "walk_forward" before you act.'
        )
    return found


def _wins(findings: Findings) -> str:
    tests = findings.rows("benchmark_tests")
    best = max(tests, key=lambda row: (row["beats_benchmark"], row["r2_oos"] or 0))
    figure = f"an out-of-sample R2 of {signed_percent(best['r2_oos'])}"
    winners = [row["model"] for row in tests if row["beats_benchmark"]]
    if winners:
        subject = f"{', '.join(winners)} {'beats' if len(winners) == 1 else 'beat'}"
        subject = "Every model beats" if len(winners) == len(tests) > 1 else subject
        return (
            f"{subject} the historical mean out of sample. {best['model']} has "
            f"{figure}, with a Holm-corrected Clark-West p of {chance(best['holm_p'])}."
        )
    subject = f"The best, {best['model']}," if len(tests) > 1 else best["model"]
    return f"No model beats the historical mean. {subject} has {figure}{_why_not(findings, best)}."


def _why_not(findings: Findings, best: Row) -> str:
    if (best["r2_oos"] or 0) <= 0:
        return ", so the mean known at the time did as well or better"
    if not findings.record["observations"]["counted"]:
        return ", but no test is possible, since no cross-section has enough stocks"
    if best["holm_p"] is None:
        count = formats.plural(findings.record["observations"]["counted"], "observation")
        return f", but no test is possible on {count} at this horizon"
    return f", which chance could explain (Holm-corrected Clark-West p {chance(best['holm_p'])})"


def _champion(findings: Findings) -> str | None:
    if len(findings.models) == 1:
        return None
    named = "champion" in findings.scenario
    reason = "as the scenario names it" if named else "with the lowest test error in hindsight"
    r2 = findings.metric(findings.expected, "r2_oos")
    interval = f" (95% interval {text})" if (text := limits(r2, signed_percent)) else ""
    return (
        f"The champion is {findings.champion}, {reason}. What to expect is {findings.expected}, "
        f"which picks a model on training rows alone: R2 {signed_percent(r2['value'])}{interval}."
    )


def _trading(findings: Findings) -> str | None:
    if "strategies" not in findings.tables:
        return None
    model = findings.expected
    row = findings.rows("strategies", model=model, strategy=_strategy(findings))[0]
    cost = basis_points(findings.scenario["trading"]["cost"])
    earned = f"{yearly(row['net_return'])} a year after an assumed {cost} a trade"
    if row["strategy"] == "timing":
        held = findings.rows("strategies", strategy="buy_and_hold")[0]
        gap = "a clear gap" if is_clear(row, "gain_") else "no clear gap"
        return (
            f"Holding the asset only when {model} forecasts a gain returns {earned}, against "
            f"{yearly(held['net_return'])} for buy and hold: {gap}."
        )
    correlation = findings.metric(model, "rank_correlation")["value"]
    clarity = "clearly" if is_clear(row, "net_return_") else "not clearly"
    return (
        f"{model} ranks stocks with a mean correlation of {formats.decimal(correlation)}. Its top "
        f"quantile less its bottom one returns {earned}, {clarity} different from zero."
    )


def _strategy(findings: Findings) -> str:
    return "long_short" if "group" in findings.scenario["data"] else "timing"


def _direction(findings: Findings) -> str | None:
    if "direction" not in findings.tables:
        return None
    (row,) = findings.rows("direction")
    better = row["p_value"] is not None and row["p_value"] <= 0.05
    return (
        f"{row['model']} calls the sign right {formats.percent(row['hit_rate'])} of the time, "
        f"against {formats.percent(row['always_rise'])} for always predicting a rise: "
        f"{'clearly' if better else 'not clearly'} better."
    )
