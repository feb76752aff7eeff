import pytest

from creditml.data.sources import open_source


@pytest.fixture
def save(tmp_path):
    def save(content, name="a.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def load():
    """Every column of a source, as a run would need it."""

    def load(data, text=(), dates=(), **options):
        source = open_source(data, **options)
        reading = source.load(source.columns, text, dates=dates, needed=source.columns)
        with source.locating():
            for doubt in reading.doubts.values():
                raise doubt
        return reading

    return load
