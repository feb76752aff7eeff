"""A whole process of ours against a script, where each writes a folder of results."""

from pathlib import Path

from benchmarks.loan_book import python
from benchmarks.timing import OURS, Contest

_SCRIPTS = Path(__file__).parent / "scripts"


def against_script(work, command, peer, script, quality):
    """`command` is our command, its input file and any options. The script gets the same file."""
    source = command[1]

    def ours():
        python("-m", "creditml", *command, "--out", source.parent / "ours")
        return source.parent / "ours"

    def theirs():
        python(_SCRIPTS / script, source, source.parent / "script")
        return source.parent / "script"

    return Contest(work, 2, {OURS: ours, peer: theirs}, quality, warm_up=ours)
