import gzip
import sqlite3

import polars as pl
import pyarrow.ipc
import pytest

from creditml import CreditmlError
from creditml.data import conversion, parts, pieces
from creditml.data.formats import Format
from creditml.data.sources import notes_table

KNOWN = {"n": Format("number"), "x": Format("number"), "note": Format("text")}
TABLE = pl.DataFrame({"n": range(600)}).with_columns(
    x=pl.when(pl.col("n") > 200).then(pl.col("n") / 7),
    note=pl.when(pl.col("n") < 300).then(pl.lit("plain")).otherwise(pl.lit('Café "A",\nand more')),
)
TEXT = TABLE.write_csv()


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "MOST_ROWS", 250)
    monkeypatch.setattr(parts, "STRETCH_BYTES", 4001)


def read(path, known=KNOWN, **options):
    found = list(pieces.read_pieces(path, lambda source: known, **options))
    tables = [
        pl.DataFrame(
            [conversion.apply(one, piece.formats[one.name], piece.hints)[0] for one in piece.raw]
        )
        for piece, _ in found
    ]
    assert len(tables) > 2
    return pl.concat(tables, how="vertical_relaxed"), [origin for _, origin in found]


def write_stream(path):
    table = TABLE.to_arrow()
    with pyarrow.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, 50)


WRITERS = {
    "a.csv": TABLE.write_csv,
    "a.csv.gz": lambda path: path.write_bytes(gzip.compress(TEXT.encode())),
    "cp1252.csv": lambda path: path.write_bytes(TEXT.encode("cp1252")),
    "utf16.csv": lambda path: path.write_bytes(TEXT.encode("utf-16")),
    "mark.csv": lambda path: path.write_bytes(TEXT.encode("utf-8-sig")),
    "crlf.csv": lambda path: TABLE.write_csv(path, line_terminator="\r\n"),
    "cr.csv": lambda path: path.write_bytes(TEXT.replace("\n", "\r").encode()),
    "unended.csv": lambda path: path.write_text(TEXT.rstrip()),
    "a.jsonl": TABLE.write_ndjson,
    "a.json": TABLE.write_json,
    "a.parquet": TABLE.write_parquet,
    "a.arrow": TABLE.write_ipc,
    "a.arrows": write_stream,
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_pieces_make_the_table(name, tmp_path):
    WRITERS[name](tmp_path / name)
    assert read(tmp_path / name)[0].equals(TABLE)


def test_a_query_is_streamed_with_the_types_of_all_its_rows(tmp_path):
    pytest.importorskip("adbc_driver_sqlite")
    table = pl.concat([TABLE.clear(1500), TABLE, TABLE])
    link = sqlite3.connect(tmp_path / "a.db")
    link.execute("CREATE TABLE loans (n, x, note)")
    link.executemany("INSERT INTO loans VALUES (?, ?, ?)", table.rows())
    link.commit()
    link.close()
    assert read(tmp_path / "a.db", query="SELECT * FROM loans")[0].equals(table)


def test_layout_and_damage_keep_their_lines(tmp_path):
    rows = TABLE.with_columns(note=pl.lit("plain")).write_csv()
    (path := tmp_path / "a.csv").write_text(f"Tonight\n{rows}Total,5,\n")
    table, origins = read(path)
    notes = notes_table([note for origin in origins for note in origin.notes])
    assert len(table) == 600
    assert notes.select("what", "first_line").rows() == [("title", 1), ("totals", 603)]
    path.write_text(rows.replace("\n500,", "\n500,1,"))
    with pytest.raises(CreditmlError, match="Line 502 of"):
        read(path)


def test_a_date_format_holds_for_the_whole_file(tmp_path):
    (path := tmp_path / "a.csv").write_text("n,day\n1,31/01/2020\n" + "2,03/04/2020\n" * 900)
    days = read(path, {"day": Format("date")})[0]["day"]
    assert days.unique().sort().cast(pl.String).to_list() == ["2020-01-31", "2020-04-03"]
