"""A tree's nodes as a table of rules in words, and as text."""

from typing import Any

import numpy as np

from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.kernels.binning import BINS
from creditml.models.base import Label

Table = dict[str, list[Any]]
NODE_FIELDS = ("parent", "rows", "weight", "value", "impurity")


def node_table(nodes: Floats, moves: Ints, edges: Floats, labels: list[Label]) -> Table:
    """A row for each node, in reading order. `rule` takes a row there from the node's parent."""
    right, columns = np.zeros((len(nodes) // 2 + 1, BINS), bool), {}
    for _, split, column, first, more in moves.tolist():
        right[split, np.arange(first, first + more + 1) % BINS] = True
        columns[split] = column
    split_of = {int(parent): place + 1 for place, parent in enumerate(nodes[1::2, 0])}
    rows: list[dict[str, Any]] = []
    waiting: list[tuple[int, int | None, int, str]] = [(0, None, 0, "all rows")]
    while waiting:
        node, parent, depth, rule = waiting.pop()
        split, number = split_of.pop(node, None), len(rows)
        _, count, weight, value, impurity = nodes[node].tolist()
        rows.append(
            {"node": number, "parent": parent, "depth": depth, "rule": rule, "rows": int(count)}
            | {"weight": weight, "value": value, "impurity": impurity, "leaf": split is None}
        )
        if split is not None:
            column = columns[split]
            for child, side in ((2 * split, right[split]), (2 * split - 1, ~right[split])):
                waiting.append(
                    (child, number, depth + 1, _rule(labels[column], edges[column], side))
                )
    return {name: [row[name] for row in rows] for name in rows[0]}


def tree_text(table: Table) -> str:
    lines = zip(*(table[name] for name in ("depth", "rule", "rows", "value")), strict=True)
    return "\n".join(
        f"{'|   ' * depth}{rule}: {summary(rows, value)}" for depth, rule, rows, value in lines
    )


def summary(rows: int, value: float) -> str:
    return f"{value:.4g} from {rows:,} row{'s' * (rows != 1)}"


def _rule(label: Label, edges: Floats, side: Flags) -> str:
    """The bins of one side in words. Bin 0 is the blanks, and bin b ends at edge b - 1."""
    name, blanks, side = label.name, side[0], side[1:]
    if label.levels:
        last = np.isfinite(edges).sum()  # Every later code shares this bin.
        inside = side[np.minimum(np.arange(len(label.levels)), last)]
        levels = [level for level, held in zip(label.levels, inside, strict=True) if held]
        words = f"{name} in {{{', '.join(levels)}}}" if levels else ""
    elif side.all():
        words = f"{name} is not blank"
    elif side.any():
        edge = edges[np.argmax(side != side[0]) - 1]
        words = f"{name} {'<=' if side[0] else '>'} {edge:.12g}"
    else:
        words = ""
    if not words:
        return f"{name} is blank"
    return words + " or blank" * bool(blanks)
