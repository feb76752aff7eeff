"""A tree's table of nodes as an SVG drawing, with the root on the left."""

from html import escape

from creditml.models.trees.rules import Table, summary

_WIDTH, _HEIGHT, _GAP, _MARGIN = 220, 38, 30, 6
_LETTERS = 32  # What a box holds. A longer rule is shown whole when the pointer rests on it.


def tree_svg(table: Table, max_depth: int) -> str:
    """A box for each node down to `max_depth`, darker for a higher value.

    A dashed box has more below it.
    """
    depths, parents, values = table["depth"], table["parent"], table["value"]
    shown = [node for node in table["node"] if depths[node] <= max(max_depth, 0)]
    ends = [node for node in shown if table["leaf"][node] or depths[node] >= max_depth]
    tops = {node: float(_MARGIN + line * (_HEIGHT + _MARGIN)) for line, node in enumerate(ends)}
    for node in reversed(shown[1:]):  # A parent sits halfway between its two children.
        tops[parents[node]] = tops.get(parents[node], 0) + tops[node] / 2
    lowest, highest = (extreme(values[node] for node in shown) for extreme in (min, max))
    shapes = []
    for node in shown:
        left, top = _MARGIN + depths[node] * (_WIDTH + _GAP), tops[node]
        if node:
            shapes.append(
                f'<path d="M{left - _GAP} {tops[parents[node]] + _HEIGHT / 2:g}h{_GAP / 2:g}'
                f'V{top + _HEIGHT / 2:g}H{left}" fill="none" stroke="#667"/>'
            )
        shade = 0.05 + 0.45 * (values[node] - lowest) / (highest - lowest or 1)
        cut_off = depths[node] >= max_depth and not table["leaf"][node]
        lines = table["rule"][node], summary(table["rows"][node], values[node])
        shapes.append(_box(left, top, shade, cut_off, *lines))
    width = 2 * _MARGIN + _WIDTH + max(depths[node] for node in shown) * (_WIDTH + _GAP)
    height = _MARGIN + len(ends) * (_HEIGHT + _MARGIN)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'role="img" aria-label="Decision tree" font-family="sans-serif" font-size="11">'
        f"{''.join(shapes)}</svg>"
    )


def _box(left: float, top: float, shade: float, dashed: bool, rule: str, figures: str) -> str:
    rule = "".join(letter if letter.isprintable() else " " for letter in rule)
    half = _LETTERS // 2  # The threshold is at the end, so the middle is what goes.
    short = rule if len(rule) <= _LETTERS else f"{rule[: half - 1]}…{rule[-half:]}"
    dashes = ' stroke-dasharray="4"' * dashed
    return (
        f'<g transform="translate({left:g} {top:g})"><title>{escape(rule)}</title>'
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" rx="4" fill="#d95f02" '
        f'fill-opacity="{shade:.2f}" stroke="#667"{dashes}/>'
        f'<text x="6" y="15" font-weight="bold">{escape(short)}</text>'
        f'<text x="6" y="30">{figures}</text></g>'
    )
