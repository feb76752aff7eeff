"""The leakage audit of a scenario, with no backtest after it."""

from creditml.backtest.sample import build_sample
from creditml.backtest.table import prepare_table
from creditml.loans.labels import label_loans
from creditml.loans.leakage import audit_loans
from creditml.scenario.loading import load_scenario


def audit(scenario, frame):
    scenario = load_scenario(scenario)
    table = prepare_table(scenario, frame)
    labels = label_loans(scenario, table)
    return audit_loans(scenario, table, build_sample(scenario, table, labels.labels), labels)


def checks(result):
    """Each suspect, with the check that caught it."""
    return {name: sign.check for name, sign in result.suspects.items()}
