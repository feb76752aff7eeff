import subprocess
import sys

from creditml.cli.console import CompilingNotice
from creditml.progress import COMPILING


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    with CompilingNotice():
        assert capsys.readouterr().err == ""
        COMPILING.info("Compiling one")
        COMPILING.info("Compiling another")
    assert capsys.readouterr().err.count("Compiling kernels") == 1


def test_parts_of_numpy_that_no_job_needs_are_loaded_only_on_use():
    code = """
import sys
from creditml.cli.console import importing
with importing():
    import scipy.special
assert not {"numpy.f2py.f2py2e", "numpy.testing._private"} & sys.modules.keys()
import numpy
numpy.testing.assert_equal(scipy.special.ndtr(0), 0.5)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
