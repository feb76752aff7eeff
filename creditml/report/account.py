"""How the data was read, in a few lines for a terminal."""

from collections.abc import Mapping
from typing import Any

import polars as pl

_MOST_NOTES = 12


def reading_lines(tables: Mapping[str, pl.DataFrame]) -> list[str]:
    """The reader's choices, the lines that it skipped, and the blank and reformatted values."""
    notes, values = tables["reading"], tables["values"]
    several = notes["file"].n_unique() > 1
    lines = [
        f"{note['file']}: " * several + _sentence(note) for note in notes[:_MOST_NOTES].to_dicts()
    ]
    if len(notes) > _MOST_NOTES:
        lines.append(f"And {len(notes) - _MOST_NOTES:,} more notes like these.")
    for count, title in (("blanks", "Blank values"), ("reformatted", "Reformatted values")):
        columns = [
            f"{row['column']} {row[count]:,}"
            + f" ({row['format'] or row['type']})" * (count == "reformatted")
            for row in values.filter(pl.col(count) > 0).to_dicts()
        ]
        lines += [f"{title}: {', '.join(columns)}."] * bool(columns)
    # A file's text must not drive the terminal.
    return ["".join(c if c.isprintable() else " " for c in line) for line in lines]


def _sentence(note: Mapping[str, Any]) -> str:
    first, last = note["first_line"], note["last_line"]
    if first is None:
        return f"{note['what'].capitalize()}: {note['text']}."
    lines = f"line {first:,}" if first == last else f"lines {first:,} to {last:,}"
    return f"Skipped {lines} ({note['what']})" + (f": {note['text']}" if note["text"] else ".")
