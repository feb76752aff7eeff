from creditml.cli.console import CompilingNotice
from creditml.progress import COMPILING


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    with CompilingNotice():
        assert capsys.readouterr().err == ""
        COMPILING.info("Compiling one")
        COMPILING.info("Compiling another")
    assert capsys.readouterr().err.count("Compiling kernels") == 1
