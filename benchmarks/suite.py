"""One suite's table: `python -m benchmarks.suite NAME SCALE REPEATS PATIENCE [SUITE...]`.

A suite is a file in `suites`. It has `contests(scale)`, or `table(scale)` where there is no peer,
and may have `one_thread(scale)`: the contests that are also timed on one core.
"""

import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from benchmarks import timing

SUITES = [module.name for module in iter_modules([Path(__file__).parent / "suites"])]
ONE_THREAD = "one_thread"


def table(name, scale, repeats, patience, others):
    if name == ONE_THREAD:
        return timing.table(_one_thread(others, scale), repeats, patience)
    suite = import_module(f"benchmarks.suites.{name}")
    if hasattr(suite, "contests"):
        return timing.table(suite.contests(scale), repeats, patience)
    return suite.table(scale)


def _one_thread(names, scale):
    for name in names:
        suite = import_module(f"benchmarks.suites.{name}")
        for contest in suite.one_thread(scale) if hasattr(suite, ONE_THREAD) else ():
            yield contest._replace(work=f"`{name}`: {contest.work}")


if __name__ == "__main__":
    name, scale, repeats, patience, *others = sys.argv[1:]
    for line in table(name, float(scale), int(repeats), float(patience), others):
        print(line)
