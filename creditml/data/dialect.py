"""What stands between the fields of delimited text."""

import re
from pathlib import Path

from creditml.data.records import Bytes
from creditml.errors import CreditmlError

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_SAMPLE_BYTES = 2**16
_QUOTED = rb'"[^"]*"'


def separator_of(path: Path, content: Bytes, given: str | None) -> str:
    separator = "\t" if given in ("tab", "\\t") else given or _find_separator(path, content)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise CreditmlError(f'data.separator is {separator!r}. Give one character, or "tab".')
    return separator


def _find_separator(path: Path, content: Bytes) -> str:
    if declared := re.match(rb'"?sep=(.)"?\r?\n', content[:12]):
        return declared[1].decode()
    lines = re.sub(_QUOTED, b"x", content[:_SAMPLE_BYTES]).decode(errors="ignore").splitlines()
    sample = "\n".join([line for line in lines if line.strip()][:30])
    present = [mark for mark in ",;\t|" if mark in sample]
    # Where every line has one of those, spaces are text or padding, though they may line up too.
    is_marked = max(map(sample.count, present), default=0) >= sample.count("\n")
    if not is_marked and not {".csv", ".tsv"} & {one.lower() for one in path.suffixes}:
        present += [" "] * (" " in sample)
    if len(present) < 2:
        return (present or [","])[0]
    from clevercsv.consistency import detect_dialect_consistency

    dialect = detect_dialect_consistency(sample.replace("'", ""), delimiters=present)
    if dialect is None or not dialect.delimiter:
        raise CreditmlError(f"The separator of {path} is not clear. Set data.separator.")
    return str(dialect.delimiter)


def unpadded(content: Bytes, separator: str) -> Bytes:
    """Without spaces that align columns, or that stand between a separator and a quote."""
    head, mark = content[:_SAMPLE_BYTES], re.escape(separator.encode())
    if separator == " " and re.search(rb"(?m)  |^ | \r?$", re.sub(_QUOTED, b"x", head)):
        padding = rb"(?m)(%s)|^ +| +(?= |\r?$)" % _QUOTED
    elif separator != " " and re.search(mark + rb" +\0", re.sub(_QUOTED, b"\0", head)):
        padding = rb'(%s)|(?<=%s) +(?=")' % (_QUOTED, mark)
    else:
        return content
    return re.sub(padding, rb"\1", content)
