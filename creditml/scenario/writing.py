"""Values and comments as TOML, safe for any text."""

import datetime
import re
import textwrap
from collections.abc import Sequence

_WIDTH = 100
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")

Value = str | bool | int | float | datetime.date


def to_toml(value: Value | Sequence[Value]) -> str:
    if isinstance(value, str):
        return '"' + _escaped(value.replace("\\", "\\\\").replace('"', '\\"')) + '"'
    if isinstance(value, Sequence):
        return f"[{', '.join(map(to_toml, value))}]"
    return str(value).lower()


def assignment(key: str, value: Value | Sequence[Value]) -> list[str]:
    """The lines of `key = value`. A long list is wrapped."""
    line = f"{key} = {to_toml(value)}"
    if len(line) <= _WIDTH or not isinstance(value, list):
        return [line]
    lines: list[str] = []
    for item in map(to_toml, value):
        if not lines or len(lines[-1]) + len(item) + 2 > _WIDTH:
            lines.append("   ")
        lines[-1] += f" {item},"
    return [f"{key} = [", *lines, "]"]


def comment(text: str, indent: int = 0) -> list[str]:
    """Wrapped comment lines. Those of an indented item hang."""
    first, later = "# " + " " * indent, "# " + " " * 2 * indent
    return textwrap.wrap(
        _escaped(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _escaped(text: str) -> str:
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
