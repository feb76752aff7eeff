"""Finding a table's column names among its first rows, in delimited text or on a sheet."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import filterfalse

from creditml.data.layout import (
    BLANKS,
    DATE,
    TOTAL,
    DamageError,
    Head,
    Row,
    as_skip,
    filled,
    is_value,
    is_word,
)
from creditml.errors import CreditmlError

HEAD_ROWS = 100
_UNIT = re.compile(
    r"[(\[].*[)\]]|[-\u2013\u2014%$€£]|(?i:usd|eur|gbp|days|months|years|text|number)"
)


def read_head(rows: list[Row], header: int | None) -> Head:
    """Find the names in the first rows. `header` is their row from 1, or 0 if there are none."""
    if header and header > len(rows):
        raise CreditmlError(
            f"data.header is {header}, but the names must be in the first {len(rows)} lines."
        )
    if not any(map(any, rows)):
        raise ValueError(f"its first {len(rows)} lines are empty.")
    width = len(rows[header - 1]) if header else _width(rows)
    most = max(len(filled(row)) for row in rows if len(row) == width)
    full = [
        place
        for place, row in enumerate(rows)
        if len(row) == width and 2 * (len(filled(row)) + (not row[0] and any(row))) > most
    ]
    later = [row for row in rows[full[0] + 1 :] if len(row) == width and any(row)] if full else []
    later = [row for row in later if width == 1 or not _is_label(row)] or later
    later = later[len(later) // 3 :]
    typed = [place for place, cells in enumerate(zip(*later, strict=True)) if _holds_values(cells)]
    block = [header - 1] if header else [] if header == 0 else _header_rows(rows, full, typed)
    first = block[0] if block else _first_data_row(rows, width)
    if block and not header and not typed and first and len(above := rows[first - 1]) != width:
        # With no numbers below to vouch for it, this may be a damaged row under the true header.
        is_row = len(filled(above)) > 1 or is_value(above[0])
        if is_row:
            raise DamageError(first, width, len(above))
    skipped = [as_skip(place, rows[place], "title") for place in range(first)]
    names, chosen = [""] * width, None
    if block:
        chosen = max(reversed(block), key=lambda place: _distinct_names(rows[place]))
        names = _names(rows[chosen], rows[chosen - 1] if chosen - 1 in block else None)
        skipped += [
            as_skip(place, rows[place], "extra header") for place in block if place != chosen
        ]
    return Head(
        [" ".join(name.split()) or f"column_{place + 1}" for place, name in enumerate(names)],
        block[-1] + 1 if block else first,
        skipped,
        typed,
        None if chosen is None else rows[chosen],
        bool(later) and all(DATE.match(row[0]) for row in later[:5]),
    )


def _is_label(row: Row) -> bool:
    """Whether a row is a heading or totals, and so says nothing of the columns' types."""
    cells = filled(row)
    return bool(TOTAL.fullmatch(cells[0])) or (len(cells) == 1 and is_word(cells[0]))


def _width(rows: list[Row]) -> int:
    """That of the first run of three equal rows, or else the commonest. Titles are shorter."""
    widths = [len(row) for row in rows if any(row)]
    wide = Counter(width for width in widths if width > 1)
    if not wide or (widths[0] == 1 and 4 * wide.total() < len(widths) and wide.total() < 2):
        return 1
    for place, width in enumerate(widths):
        if width > 1 and widths[place : place + 3] == [width] * 3 and 2 * width > max(wide):
            return width
    return max(wide, key=lambda width: wide[width] * (width if wide[width] > 1 else 1))


def _holds_values(cells: Iterable[str]) -> bool:
    """Whether most that are not blank are numbers or dates. It stops once that is settled."""
    counts = Counter(filterfalse(BLANKS.__contains__, cells))
    lead, left = 0, counts.total()
    for cell, count in counts.items():
        lead, left = lead + (count if is_value(cell) else -count), left - count
        if abs(lead) > left:
            break
    return lead > 0


def _header_rows(rows: list[Row], full: list[int], typed: list[int]) -> list[int]:
    """The adjacent rows that have words where the rows below have numbers."""

    def words(place: int) -> int:
        cells = [rows[place][column] for column in typed if rows[place][column] not in BLANKS]
        count = sum(not is_value(cell) for cell in cells)
        return count if 2 * count > len(cells) else 0

    if not typed or _names_are_numbers(rows[full[0]], typed):
        return full[:1]
    first = next(filter(words, full[:20]), None)
    if first is None:
        return full[:1] if any(is_word(rows[full[0]][column]) for column in typed[1:]) else []
    if first != full[0] and any(rows[first - 1]) and len(filled(rows[first - 1])) > 2:
        return (
            [first - 1]
            if first - 1 == full[0] and len(set(rows[first])) > 1 and words(first) > 1
            else []
        )
    for place in full[:20]:  # Details of the export, a blank line, then the header.
        between = rows[first + 1 : place]
        if (
            0 < len(between) < 10
            and not any(between[-1])
            and words(place)
            and all(len(filled(row)) <= 2 for row in rows[first:place])
            and _are_details(rows[first:place], rows[place])
        ):
            first = place
    block, width = [first], len(rows[first])
    for place in range(first + 1, min(first + 3, len(rows) - 1)):
        row = rows[place]
        if len(row) != width or not words(place) or any(map(is_value, row)):
            break
        is_partial = _distinct_names(rows[place - 1]) < width - 1 or _distinct_names(row) == 0
        if words(place) < 2 and not is_partial:  # It may as well be a first row with a mistake.
            break
        block.append(place)
    if first and len(rows[first - 1]) == width and len(filled(rows[first - 1])) > 1:
        block.insert(0, first - 1)  # Names of groups of columns.
    return block


def _are_details(above: list[Row], header: Row) -> bool:
    """Lines of a name and a value above a wider header, or else a single such line."""
    return len(filled(header)) > 2 or sum(map(any, above)) == 1


def _names_are_numbers(row: Row, typed: list[int]) -> bool:
    """Such as years in a row, or the 0, 1, 2 of a frame with no names."""
    numbers = [int(row[column]) for column in typed if re.fullmatch("[0-9]{1,4}", row[column])]
    if len(numbers) < 2 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    return 1900 < numbers[0] < 2100 or (numbers[0] == 0 and len(numbers) == len(filled(row)) > 2)


def _first_data_row(rows: list[Row], width: int) -> int:
    """With no header to mark the start, only blank lines and lines of one text are titles."""
    for place, row in enumerate(rows):
        cells = filled(row)
        if len(cells) > 1 or (cells and (width == 1 or is_value(cells[0]))):
            if len(row) != width:
                wrong = next(at for at in range(place, len(rows)) if len(rows[at]) == width)
                raise DamageError(wrong, width, len(row))
            return place
    return 0


def _distinct_names(row: Row) -> int:
    return len({cell for cell in row if cell and not _UNIT.fullmatch(cell)})


def _names(row: Row, above: Row | None) -> Row:
    """A name that is blank or repeated takes in the group's name above it."""
    if above is None:
        return row
    names, group, counts = [], "", Counter(row)
    for name, upper in zip(row, above, strict=True):
        group = upper or group
        names.append(upper if not name else f"{group} {name}" if counts[name] > 1 else name)
    return names
