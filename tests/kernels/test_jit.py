import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from creditml.kernels.jit import cache_folder, kernel


def double(value):
    return value + value


def loads_from_cache(value=21):
    """Whether a fresh kernel, as a new process would make, needs no compiling."""
    compiled = kernel()(double)
    result = compiled(value)
    assert result == 2 * value and type(result) is type(value)
    return bool(compiled.stats.cache_hits)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cache_folder.cache_clear()
    yield tmp_path
    cache_folder.cache_clear()


def cut_short(home, pattern):
    (path,) = home.rglob(pattern)
    path.write_bytes(path.read_bytes()[:-40])


def test_a_kernel_is_compiled_once(home, caplog):
    caplog.set_level("INFO", "creditml.compiling")
    assert [loads_from_cache(), loads_from_cache()] == [False, True]
    assert caplog.messages == ["Compiling double"]
    assert cache_folder().parent == home / "creditml"
    assert numba.config.CACHE_DIR == ""


def test_an_edit_to_any_kernel_file_changes_the_folder(monkeypatch):
    before, read = cache_folder(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda p: read(p) + b"#" * (p.name == "maths.py"))
    cache_folder.cache_clear()
    assert cache_folder() != before


def test_kernels_run_with_no_writable_folder(home):
    (home / "creditml").write_text("A file is in the way.")
    assert cache_folder() is None
    assert [loads_from_cache(), loads_from_cache()] == [False, False]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_folder_that_others_can_write_is_not_used(home):
    (home / "creditml").mkdir()
    (home / "creditml").chmod(0o777)
    assert [loads_from_cache(), loads_from_cache()] == [False, False]
    assert not any((home / "creditml").iterdir())


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_truncated_file_costs_one_compilation(home, pattern):
    loads_from_cache()
    cut_short(home, pattern)
    assert [loads_from_cache(), loads_from_cache()] == [False, True]


def test_a_truncated_index_on_a_full_disk_does_not_stop_the_job(home, monkeypatch):
    def no_space(*_):
        raise OSError("No space left on device")

    loads_from_cache()
    cut_short(home, "*.nbi")
    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", no_space)
    assert not loads_from_cache()


def test_code_filed_under_another_signature_is_not_run(home):
    loads_from_cache(0.25)
    loads_from_cache(21)
    for_floats, for_integers = sorted(home.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert [loads_from_cache(0.25), loads_from_cache(0.25)] == [False, True]


def test_a_cached_kernel_runs_without_loading_the_compiler(home):
    code = (
        "import sys, numpy; from creditml.kernels.maths import fill_probabilities as fill;"
        "fill(numpy.zeros(1), out := numpy.empty((1, 2)));"
        "print(out[0, 1], 'numba.np.linalg' in sys.modules)"
    )
    said = [subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2)]
    assert [line.split() for line in said] == [["0.5", "True"], ["0.5", "False"]]
