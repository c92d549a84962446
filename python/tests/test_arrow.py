import datetime
import json
import shutil
from collections import Counter
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

import aixq


def test_arrow_columns_equal_hit_values(games):
    hits = games.search("capture next check", each=True, show=["loss", "clock", "gives_check", "piece"])
    table = pyarrow.table(hits)
    table.validate(full=True)
    assert table.schema == pyarrow.schema(hits)
    assert table.column_names == [*aixq.COLUMNS, "loss", "clock", "gives_check", "piece"]
    rows = [{**row, "tags": json.loads(row["tags"] or "{}")} for row in table.to_pylist()]
    assert len(rows) > 20
    assert rows == [dict(hit) for hit in hits]


def test_timestamp_is_utc(tmp_path):
    (tmp_path / "one.pgn").write_text('[UTCDate "2024.03.15"]\n[UTCTime "18:30:05"]\n\n1. e4 *')
    hits = aixq.open(tmp_path / "one.pgn").search("start", columns="utc_timestamp")
    assert hits.to_arrow()[0].to_pylist() == [datetime.datetime(2024, 3, 15, 18, 30, 5)]


def test_hits_can_be_read_repeatedly_by_each_library(games, reference_games):
    hits = games.search("true")
    expected = Counter(game.headers["ECO"] for game in reference_games)
    for _ in range(2):
        assert dict(duckdb.sql("select eco, count(*) from hits group by 1").fetchall()) == expected
        assert Counter(polars.DataFrame(hits)["eco"]) == expected
        assert Counter(pandas.DataFrame.from_arrow(hits)["eco"]) == expected
    assert duckdb.sql("select count(*) from hits a join hits b using (game)").fetchall() == [(len(reference_games),)]
    assert hits.to_pandas().shape == hits.to_polars().shape == (len(reference_games), len(aixq.COLUMNS))


def test_aix_columns_equal_those_in_the_aix_file(games, aix_file):
    columns = ["movedata", "clocks_white", "clocks_black", "evals"]
    expected = pyarrow.parquet.read_table(aix_file, columns=columns).to_pylist()
    for source in [games, aixq.open(aix_file)]:
        assert source.search("start").select(*columns).to_arrow().to_pylist() == expected


def test_large_result_streams_in_ordered_batches(games, reference_games):
    hits = games.search("true", each=True)
    batches = list(pyarrow.RecordBatchReader.from_stream(hits))
    assert len(batches) > 1
    rows = pyarrow.Table.from_batches(batches).select(["game", "ply"]).to_pylist()
    assert rows == [
        {"game": game_id, "ply": ply}
        for game_id, game in enumerate(reference_games)
        for ply in range(game.end().ply() + 1)
    ]


def test_empty_result_keeps_its_schema(games):
    table = games.search('white = "nobody"', columns=["game", "eval"]).to_arrow()
    assert table.num_rows == 0
    assert table.schema.types == [pyarrow.int64(), pyarrow.float64()]


def test_corrupt_index_raises_in_the_arrow_reader(games, tmp_path):
    shutil.copytree(games.path, tmp_path / "copy")
    segment = max((tmp_path / "copy").iterdir(), key=lambda path: Path.stat(path).st_size)
    content = bytearray(segment.read_bytes())
    content[4096 : len(content) // 2] = bytes(len(content) // 2 - 4096)
    segment.write_bytes(content)
    with pytest.raises(Exception, match=segment.name):
        aixq.open(tmp_path / "copy").search("check").to_arrow()
