import errno
from pathlib import Path

import pytest

from creditml.errors import CreditmlError
from creditml.files import replacing
from tests.jobs.small_book import contents

OLD = {"run": False, "run/old.txt": b"old"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/old.txt").write_text("old")
    return tmp_path / "run"


def fill(new):
    new.mkdir()
    (new / "new.txt").write_text("new")


def test_a_folder_is_replaced_only_at_the_end(folder):
    with replacing(folder) as new:
        fill(new)
        assert contents(folder) == {"old.txt": b"old"}
    assert contents(folder.parent) == {"run": False, "run/new.txt": b"new"}


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space"), CreditmlError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failure_while_writing_leaves_the_old_folder(folder, failure, raised):
    with pytest.raises(raised), replacing(folder) as new:
        fill(new)
        raise failure
    assert contents(folder.parent) == OLD


def test_a_failure_in_the_swap_puts_the_old_folder_back(folder, monkeypatch):
    def refuse(self, target):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(CreditmlError, match="Input/output"), replacing(folder) as new:
        fill(new)
    assert contents(folder.parent) == OLD


def test_a_file_never_takes_the_place_of_a_folder(folder):
    with pytest.raises(CreditmlError), replacing(folder) as new:
        new.write_text("new")
    assert contents(folder.parent) == OLD


def test_a_link_is_followed_and_permissions_are_kept(folder):
    link, target = folder.parent / "latest.txt", folder / "old.txt"
    link.symlink_to(target)
    target.chmod(0o600)
    with replacing(link) as new:
        new.write_text("new")
    assert link.is_symlink() and target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o600
