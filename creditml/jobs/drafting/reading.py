"""Reading every column of a source, after a check of those that the user named."""

import re
from collections import Counter

from creditml.data.expressions import Expression
from creditml.data.sources import Reading, Source
from creditml.errors import CreditmlError
from creditml.jobs.drafting.draft import Draft
from creditml.jobs.drafting.profile import Reason
from creditml.scenario.durations import is_duration

_NAMING_KEYS = {
    "data": ("id", "group", "date"),
    "target": ("column", "default_date", "final_after"),
}


def spell_keys(draft: Draft, source: Source) -> dict[str, str]:
    """Spell each key as the source does. Return an expression's own spellings, by the source's."""
    derive = draft.scenario["derive"]
    spelled = _derive_default_date(draft, source)
    for table, keys in _NAMING_KEYS.items():
        for key in keys:
            name = draft.scenario[table].get(key)
            if name and name not in derive and not (key == "final_after" and is_duration(name)):
                own = source.require(name, f"{table}.{key} names")
                draft.scenario[table][key] = spelled.get(own, own)
    return spelled


def read_all(draft: Draft, source: Source, target_is_label: bool = True) -> Reading:
    """Spell the keys, and leave out the columns that no key could name."""
    data, target = draft.scenario["data"], draft.scenario["target"]
    spelled, columns = spell_keys(draft, source), []
    for name, count in Counter(source.columns).items():
        if count > 1:
            draft.left_out[name] = Reason("unreadable", f"{count} columns have this name")
        elif re.fullmatch(r"\^.*\$|\*", name):
            draft.left_out[name] = Reason("unreadable", "Polars takes this name for a pattern")
        elif not source.has(name):
            draft.left_out[name] = Reason("unreadable", "some of the files lack it")
        else:
            columns.append(spelled.get(name, name))
    dates = [name for name in (data.get("date"), target.get("default_date")) if name in columns]
    label = target["column"] if target_is_label else None
    keys_read = [name for name in (data.get("id"), data.get("group"), label) if name]
    reading = source.load(columns, keys_read, dates=dates, needed=dates)
    if reading.frame.is_empty():
        raise CreditmlError(f"{source.name} has no rows.")
    return reading


def _derive_default_date(draft: Draft, source: Source) -> dict[str, str]:
    """Move an expression to `[derive]`. Return its spelling of each column, by the source's."""
    sql = draft.scenario["target"].get("default_date")
    if not sql or not re.search(r"\W", sql) or source.has(sql):
        return {}
    name = "default_date"
    while source.has(name):
        name += "_derived"
    draft.scenario["derive"][name], draft.scenario["target"]["default_date"] = sql, name
    operands = Expression("target.default_date", sql).columns()
    return {source.require(one, "target.default_date names"): one for one in operands}
