"""Files that version 1 wrote still load, and give the scores that they gave then."""

import json
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from creditml.jobs.run_folder import check_replaceable
from creditml.tasks import TASKS
from tests.stored.generate import FOLDER, kinds_of, scores


def assert_as_stored(path, task, kind):
    """Processors differ in the last digits. A later release may add columns."""
    expected = pl.read_parquet(FOLDER / task / "expected.parquet").filter(kind=kind).drop("kind")
    expected = expected.select(one.name for one in expected if one.null_count() < len(one))
    found = scores(path, pl.read_parquet(FOLDER / task / "rows.parquet"))
    assert len(expected) == 12
    assert_frame_equal(found.select(expected.columns), expected, rel_tol=1e-6, abs_tol=1e-6)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/*.cml")), ids=lambda path: path.stem)
def test_a_stored_model_scores_as_it_did(path):
    if path.parent.name == "run":
        assert_as_stored(path, "loans", "logistic")
    else:
        assert_as_stored(path, path.parent.name, path.stem)


@pytest.mark.parametrize("task", TASKS)
def test_every_kind_is_stored(task):
    assert {path.stem for path in (FOLDER / task).glob("*.cml")} == set(kinds_of(task))


def test_the_stored_run_folder_is_whole_and_a_new_run_may_replace_it(tmp_path):
    folder = shutil.copytree(FOLDER / "run", tmp_path / "run")
    record = json.loads((folder / "run.json").read_text())
    files = [path.relative_to(folder).as_posix() for path in folder.rglob("*.*")]
    assert record["format_version"] == 1 and sorted(files) == record["files"]
    assert len(pl.read_parquet(folder / "predictions.parquet")) == record["rows"]["tested"]
    check_replaceable(folder)


def test_the_stored_files_stay_small():
    assert sum(path.stat().st_size for path in FOLDER.rglob("*.*")) < 600_000
