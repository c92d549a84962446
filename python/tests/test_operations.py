import json
import sqlite3
from collections import Counter
from contextlib import closing
from xml.etree import ElementTree

import chess
import chess.polyglot
import duckdb
import pytest
from conftest import run_cli

import aixq


def test_stats_equal_cli_output(games):
    flags = "--each --by eco --by color --as Tal --avg loss --sum spent --rate check --sort score:desc --limit 9"
    stdout = run_cli("stats", games.path, "capture", "--format", "jsonl", *flags.split(), check=True).stdout
    options = {"player": "Tal", "avg": "loss", "sum": "spent", "rate": "check", "sort": "score:desc", "limit": 9}
    stats = games.stats("capture", each=True, by=["eco", "color"], **options)
    assert len(stats) == 9
    assert list(stats) == stats.to_arrow().to_pylist() == [json.loads(line) for line in stdout.splitlines()]
    assert stats[-1]["eco"] in repr(stats)


def test_stats_by_square_render_a_heatmap(games, reference_games):
    stats = games.stats("move", each=True, by="to")
    moves = [move for game in reference_games for move in game.mainline_moves()]
    expected = Counter(chess.square_name(move.to_square) for move in moves)
    assert dict(duckdb.sql('select "to", count from stats').fetchall()) == expected
    assert stats.matches == len(moves)
    assert str(expected["e4"]) in ElementTree.fromstring(stats._repr_svg_()).itertext()
    assert str(expected["e4"]) in repr(stats.heatmap())
    stats_by_eco = games.stats("move", by="eco")
    assert stats_by_eco._repr_svg_() is None
    with pytest.raises(aixq.QueryError, match="needs a key that is a square"):
        stats_by_eco.heatmap()


def test_explore_accepts_moves_or_a_board(games, reference_games):
    expected = Counter(game.next().san() for game in reference_games)
    assert {move["san"]: move["white"] + move["draws"] + move["black"] for move in games.explore()["moves"]} == expected
    board = reference_games[0].next().board()
    response = games.explore(board, where="white_rating > 2000")
    assert response["moves"]
    assert response == games.explore(f"1. {reference_games[0].next().san()}", where="white_rating > 2000")
    assert sum(month["white"] for month in games.explore(history=True)["history"]) == games.count('result = "1-0"')


def test_book_writes_sqlite_and_polyglot(games, reference_games, tmp_path):
    summary = games.book(tmp_path / "book.db", min_rating=0, max_moves=2)
    with closing(sqlite3.connect(tmp_path / "book.db")) as book:
        totals = dict(book.execute("select fen, total_games from openings"))
    assert (summary["games"], summary["positions"]) == (len(reference_games), len(totals))
    assert totals[chess.Board().epd()] == len(reference_games)
    games.book(tmp_path / "book.bin", min_rating=0, max_moves=2)
    with chess.polyglot.open_reader(tmp_path / "book.bin") as book:
        assert {entry.move for entry in book.find_all(chess.Board())} == {game.next().move for game in reference_games}
    with pytest.raises(aixq.Error, match=r"\.bin"):
        games.book(tmp_path / "book.txt")


def test_stats_render_a_chart_and_a_heatmap_of_a_difference(games):
    stats = games.stats("true", by=["white", "speed"], median="ply_count as length")
    texts = {text.strip() for text in ElementTree.fromstring(stats.chart()._repr_svg_()).itertext()}
    assert {"length by white and speed", "<b>O'Kelly</b> & co", "bullet"} <= texts
    assert "95% margins" in stats.chart("score").svg
    with pytest.raises(aixq.QueryError, match="no numeric column `white`"):
        stats.chart("white")
    assert "bullet minus blitz" in repr(games.stats("move", each=True, by=["to", "speed"]).heatmap())
