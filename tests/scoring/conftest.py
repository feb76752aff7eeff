import pytest

from creditml.data import parts, pieces
from tests.jobs import small_book


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """The folder of the small book's model files."""
    folder = tmp_path_factory.mktemp("small_book")
    small_book.result().save(folder)
    return folder / "models"


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "MOST_ROWS", 700)
    monkeypatch.setattr(parts, "STRETCH_BYTES", 60_000)
