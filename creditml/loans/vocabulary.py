"""What the names of a loan book's columns suggest."""

from creditml.data.words import mentions

_AFTER_THE_LOAN = {
    "recoveries": r"recover(y|ies|ed)",
    "a charge-off": r"(charged?|chg|write|written) ?offs?",
    "payments received": r"(total|tot|last|next) (pymnt|payments?|pmt|paid|repaid)|total rec"
    r"|(payments?|principal|interest|amount|cash|fees?) (received|repaid|paid)"
    r"|(received|repaid|paid) (principal|interest|amount|total)"
    r"|customer (principal )?payments"
    r"|(principal|interest and penalty) payments made",
    "interest and fees received": r"interest ?and fees|servic(e|ing) (fees|costs?)",
    "late fees": r"late fees?|collection fees?",
    "the loan's own arrears": r"(current|active|worse|worst) (debt days|late)|late category"
    r"|penalty balance",
    "a change of terms": r"restructured|rescheduled",
    "an amount to date": r"(principal|interest|paid) (till|to) date",
    "the balance left": r"out prncp|(outstanding|remaining) principal|principal (balance|overdue)",
    "a settlement or hardship plan": r"settlement|hardship|(pymnt|payment) plan|forbearance",
    "a loss": r"(net|gross|principal|actual|reali[sz]ed) loss|loss amount|foreclos\w+|repossess\w+",
    "the default itself": r"default(ed)? (date|d|dt|amount|balance|reason)"
    r"|(date|days|months|time) (of|to) default|(post|after) default|first defaulted",
    "a later credit check": r"last (fico|credit pull)",
    "the loan's present state": r"(loan|mis) status|(closed?|payoff|zero balance) (date|code)"
    r"|current days delinquent",
}
# The borrower's record with other lenders, and what was foreseen, are known in advance.
_BEFORE_THE_LOAN = (
    r"prior|previous|prev|past|hist\w*|bureau|within|since|ever|num|expected|estimated|assumed"
    r"|predicted|scheduled|rate"
)
_GOOD = r"good|paid|repaid|approved|accepted|performing|creditability|solvent"


def outcome_named(name: str) -> str | None:
    """What a column holds, if its name is that of something recorded after a loan is made."""
    if mentions(name, _BEFORE_THE_LOAN):
        return None
    return next((kind for kind, words in _AFTER_THE_LOAN.items() if mentions(name, words)), None)


def flags_good_loans(name: str) -> bool:
    """Whether a flag's name suggests that 1 is a good loan."""
    return mentions(name, _GOOD) and not mentions(name, "not|non|never|bad")
