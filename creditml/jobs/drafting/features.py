"""Proposing the features of any task."""

from collections.abc import Collection

import polars as pl

from creditml.errors import CreditmlError, listing
from creditml.jobs.drafting import profile
from creditml.jobs.drafting.draft import Draft
from creditml.jobs.drafting.profile import Reason
from creditml.kernels.threads import parallel_map
from creditml.scenario.loading import load_scenario
from creditml.scenario.scenario import Scenario


def propose_features(
    draft: Draft, frame: pl.DataFrame, reasons: dict[str, Reason | None], mixed: Collection[str]
) -> None:
    data, target = draft.scenario["data"], draft.scenario["target"]
    taken = {data.get(key) for key in ("id", "group", "date")} | {target.get("default_date")}
    others = {name: reason for name, reason in reasons.items() if name not in taken}
    draft.left_out |= {name: reason for name, reason in others.items() if reason}
    data["features"], data["categorical"] = [name for name in others if not others[name]], []
    draft.guesses["data.categorical"] = "These look like codes for categories, not amounts."
    columns = [frame[name] for name in draft.features]
    found = parallel_map(lambda one: (profile.is_coded(one), profile.special_codes(one)), columns)
    for name, (is_coded, codes) in zip(draft.features, found, strict=True):
        if is_coded or name in mixed:
            data["categorical"].append(name)
        elif codes:
            draft.special[name] = codes


def drafted_scenario(draft: Draft) -> Scenario:
    if not draft.features:
        lines = [f"  {kind}: {listing(names)}" for kind, names in draft.by_reason().items()]
        raise CreditmlError("\n".join(["No column can be a feature.", *lines]))
    return load_scenario(draft.scenario)
