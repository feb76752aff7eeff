"""A scenario as `init` proposes it, and its commented text."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from creditml.errors import listing
from creditml.jobs.drafting.profile import Reason
from creditml.scenario.writing import assignment, comment, to_toml

LEAK = "suspected leak"
_TABLES = ("data", "derive", "target", "backtest", "ratings")
_COSTS = """\
# For a cut-off Z in money, give the book's economics: each a number, or a column.
# [costs]
# exposure = 1     # the amount at risk
# lgd = 0.6        # the share of it lost on a bad loan
# margin = 0.1     # the share of it earned on a good one
"""


@dataclass
class Draft:
    scenario: dict[str, Any]  # As `creditml.run` takes it.
    left_out: dict[str, Reason] = field(default_factory=dict)
    guesses: dict[str, str] = field(default_factory=dict)  # Why a key has its value, by key.
    special: dict[str, list[int]] = field(default_factory=dict)
    path: Path | None = None  # Where it was written.

    @property
    def features(self) -> list[str]:
        return self.scenario["data"]["features"]

    def leave_out(self, name: str, reason: Reason) -> None:
        self.left_out[name] = reason
        self.special.pop(name, None)
        for key in ("features", "categorical"):
            names = self.scenario["data"].get(key, [])
            names[:] = [other for other in names if other != name]

    def by_reason(self) -> dict[str, list[str]]:
        """The columns left out, suspected leaks first."""
        groups = defaultdict(list)
        for name, reason in self.left_out.items():
            groups[reason.kind].append(name)
        return dict(sorted(groups.items(), key=lambda group: (group[0] != LEAK, group[0])))

    def summary(self) -> str:
        """What was kept, what was left out, and what was taken on a guess."""
        lines = [f"Features ({len(self.features):,}): {listing(self.features, 40)}"]
        for kind, names in self.by_reason().items():
            shown = listing(names, 40 if kind == LEAK else 6)
            lines.append(f"Left out, {kind} ({len(names):,}): {shown}")
        for key, reason in self.guesses.items():
            table, _, name = key.partition(".")
            if value := self.scenario[table][name]:
                lines.append(f"{key} = {to_toml(value)}. {reason}")
        return "\n".join(lines)

    def text(self) -> str:
        lines = comment(
            "Written by creditml init. Check that every feature was known on the row's date: the "
            "leakage audit finds only what shows in the data."
        )
        for key, value in self.scenario.items():
            if key not in _TABLES:
                lines += assignment(key, value)
        for table in filter(self.scenario.get, _TABLES):
            lines += ["", f"[{table}]"]
            for key, value in self.scenario[table].items():
                if value != []:
                    lines += comment(self.guesses.get(f"{table}.{key}", ""))
                    lines += assignment(key, value)
            if table == "data":
                lines += self._special_lines() + self._left_out_lines()
        closing = [_COSTS] if self.scenario["task"] == "loans" else []
        return "\n".join([*lines, "", *closing])

    def _special_lines(self) -> list[str]:
        lines = ["", *comment("These look like special codes, not amounts. If so, uncomment them:")]
        for name, codes in self.special.items():
            lines += [f"# special.{to_toml(name)} = {to_toml(codes)}"]
        return lines if self.special else []

    def _left_out_lines(self) -> list[str]:
        lines = []
        for kind, names in self.by_reason().items():
            advice = " To use one, add it to features and to allow." if kind == LEAK else ""
            lines += ["", *comment(f"Left out, {kind}.{advice}")]
            for name in names:
                detail = self.left_out[name].detail
                lines += comment(f"{to_toml(name)}: {detail or kind}", 2)
        return lines
