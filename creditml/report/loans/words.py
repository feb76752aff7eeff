"""The results in words."""

from creditml.report import formats
from creditml.report.champion import auc_sentence, champion_sentence
from creditml.report.findings import BASIS_NAMES, Findings, Row, is_clear, is_tie, limits
from creditml.report.loans import validation


def verdict(findings: Findings) -> list[str]:
    """Which model, what to expect of it, where to cut, and what that would have earned."""
    sentences = [
        _given(findings) or champion_sentence(findings),
        _expectation(findings),
        _cutoff(findings),
        _earnings(findings),
        _against_incumbents(findings),
    ]
    return [sentence for sentence in sentences if sentence]


def cautions(findings: Findings) -> list[str]:
    """What should temper the verdict in this run."""
    found = [_backwards(findings), _not_in_time(findings), _miscalibration(findings)]
    found += _money_cautions(findings)
    return [*filter(None, found), *validation.cautions(findings), *findings.record["notes"]]


def _given(findings: Findings) -> str:
    if len(findings.models) > 1 or not findings.record["pds_are_given"]:
        return ""
    column = findings.scenario["models"][0]["column"]
    return f"The PDs in {column} are tested as they were given, with no recalibration."


def _expectation(findings: Findings) -> str:
    model, sentence = findings.expected, auc_sentence(findings, "loan", "all ended alike")
    if findings.metric(model, "auc")["value"] is None:
        return sentence
    for incumbent in findings.incumbents:
        if incumbent != model:
            gap = findings.difference(model, incumbent, "auc")
            size = formats.decimal(abs(gap["difference"]))
            side = "above" if gap["difference"] >= 0 else "below"
            noise = ", a tie within the noise" if is_tie(gap) else ""
            sentence += f" That is {size} {side} {incumbent}{noise}."
    return sentence


def _cutoff(findings: Findings) -> str:
    cutoff = findings.record["cutoffs"][findings.champion]
    if cutoff is None:
        return "There is no cut-off Z, since the scenario gives neither costs nor a rule."
    if cutoff["z"] is None:
        return "The champion declines a loan at its own break-even PD, margin / (margin + LGD)."
    rule = findings.booked(findings.champion)["description"]
    z = formats.threshold(cutoff["z"])
    who = "The model" if _given(findings) else "Refitted on all loans, the champion"
    sentence = f'{who} declines from Z = {z}, by the rule "{rule}".'
    return sentence + (" That approves every loan." if cutoff["z"] >= 1 else "")


def _earnings(findings: Findings) -> str:
    if findings.rule is None:
        return ""
    booked = findings.booked(findings.expected)
    who = '"selected"' if findings.expected != findings.champion else "the model"
    share = formats.percent(booked["approval_rate"])
    sentence = f"Under that rule, {who} approved {share} of the tested loans"
    if booked["bad_rate"] is not None:
        everyone = findings.booked(findings.expected, "approve_all")
        rates = [formats.percent(row["bad_rate"]) for row in (booked, everyone)]
        sentence += f", with a bad rate of {rates[0]} against {rates[1]} for all"
    return " ".join([f"{sentence}.", *(_earned(booked, basis) for basis in findings.bases)])


def _earned(booked: Row, basis: str) -> str:
    made = f"In {BASIS_NAMES[basis]} that made {formats.money(booked[basis])}"
    gain = booked[f"{basis}_gain"]
    if gain == 0:
        return f"{made}, the same as approving all."
    band = limits(booked, formats.gain, f"{basis}_gain_")
    noise = "" if is_clear(booked, f"{basis}_gain_") else ", so within the noise"
    gap = f"{formats.money(abs(gain))} {'more' if gain > 0 else 'less'}"
    return f"{made}, {gap} than approving all (95% interval {band}{noise})."


def _against_incumbents(findings: Findings) -> str:
    sentences = []
    for net in findings.rows_if_any("swaps", swap="net") if findings.bases else []:
        basis = findings.bases[0]
        if net[basis] == 0:
            sentences.append(f"That is what {net['against']} made under the same rule.")
            continue
        gap = f"{formats.money(abs(net[basis]))} {'more' if net[basis] > 0 else 'less'}"
        noise = "" if is_clear(net, f"{basis}_") else ", so a tie"
        sentences.append(
            f"Against {net['against']} under the same rule, it made {gap} in {BASIS_NAMES[basis]} "
            f"(95% interval {limits(net, formats.gain, f'{basis}_')}{noise})."
        )
    return " ".join(sentences)


def _backwards(findings: Findings) -> str:
    high = findings.metric(findings.champion, "auc")["high"]
    if high is None or high >= 0.5:
        return ""
    return (
        f"The PDs of {findings.champion} rank backwards: the higher ones defaulted less often. "
        "Check which outcome is the bad one, and that a PD is not the chance of repayment."
    )


def _not_in_time(findings: Findings) -> str:
    if findings.record["pds_are_given"] and not findings.point_in_time:
        z = " Z was set on other folds, which is not point in time." * (
            findings.rule not in (None, "fixed", "break_even")
        )
        return f"The tests hold only if these PDs were made without sight of these outcomes.{z}"
    if findings.point_in_time:
        return ""
    return (
        "This backtest is not point in time: a model may have trained on loans made after those "
        "that it was tested on, or on outcomes known only later. Live results may be worse."
    )


def _miscalibration(findings: Findings) -> str:
    observed = findings.metric(findings.expected, "default_rate")
    predicted = findings.metric(findings.expected, "mean_pd")["value"]
    if observed["low"] is None or observed["low"] <= predicted <= observed["high"]:
        return ""
    side = "high" if predicted > observed["value"] else "low"
    return (
        f"PDs ran too {side}: {formats.percent(predicted)} on average, where "
        f"{formats.percent(observed['value'])} of the tested loans went bad."
    )


def _money_cautions(findings: Findings) -> list[str]:
    if not findings.bases:
        return []
    found, booked, rows = [], findings.booked(findings.expected), findings.record["rows"]
    lead = findings.bases[0]
    if booked[f"{lead}_gain_high"] < 0:
        found.append(
            f"The cut-off lost money: in {BASIS_NAMES[lead]}, approving every loan in this book "
            "would have done clearly better."
        )
    if len(findings.bases) == 2 and _disagree(booked):
        profit, cash = formats.gain(booked["profit_gain"]), formats.gain(booked["cash_gain"])
        found.append(
            "Assumed profit and realised cash disagree. Against approving all, the cut-off shows "
            f"{profit} in assumed profit but {cash} in cash. Review the LGD and the margin."
        )
    if "cash" in findings.bases and rows["tested_with_cash"] < rows["tested"]:
        found.append(
            f"Cash covers the {formats.count(rows['tested_with_cash'])} closed loans of "
            f"{formats.count(rows['tested'])} tested. Loans that close early are more often "
            "defaults or prepayments, so it can overstate what declining saves."
        )
    if "profit" in findings.bases and booked["approved_bad_later"]:
        later = formats.plural(booked["approved_bad_later"], "approved loan")
        found.append(f"Assumed profit counts as good {later} that defaulted after the horizon.")
    return found


def _disagree(booked: Row) -> bool:
    """The two gains have opposite signs, or are clearly apart and one is twice the other."""
    cash, profit = booked["cash_gain"], booked["profit_gain"]
    small, large = sorted([abs(cash), abs(profit)])
    apart = not booked["cash_gain_low"] <= profit <= booked["cash_gain_high"]
    return cash * profit < 0 or (apart and large > 2 * small)
