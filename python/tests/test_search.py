import json
import pickle
from xml.etree import ElementTree

import chess
import numpy
import pytest
from conftest import ROOT, run_cli

import aixq


def iter_check_positions(reference_games):
    """Yields the game ID, ply and FEN of each position with a king in check."""
    for game_id, game in enumerate(reference_games):
        board = game.board()
        for move in game.mainline_moves():
            board.push(move)
            if board.is_check():
                yield game_id, board.ply(), board.fen()


def test_counts_and_rows_agree_with_python_chess(games, reference_games):
    expected = list(iter_check_positions(reference_games))
    assert len(expected) > 100
    assert games.count("check", each=True) == len(expected)
    assert games.count("check") == len({game for game, _, _ in expected})
    assert [(hit.game, hit.ply, hit.fen) for hit in games.search("check", each=True)] == expected


def test_hits_equal_cli_rows(games):
    flags = "--each --sample 2 --show loss --sort white_rating:desc --distinct white_rating --skip 3 --limit 20"
    stdout = run_cli("search", games.path, "check", "--format", "jsonl", *flags.split(), check=True).stdout
    hits = games.search(
        "check", each=True, sample=2, show="loss", sort="white_rating:desc", distinct="white_rating", skip=3, limit=20
    )
    assert len(hits) == 20
    assert [dict(hit) for hit in hits] == [json.loads(line) for line in stdout.splitlines()]


def test_hits_index_and_slice_like_a_list(games):
    hits = games.search("check", skip=2, limit=12)
    expected = list(hits)
    for index in [0, 5, -1, -12]:
        assert hits[index] == expected[index]
    for row_slice in [slice(3), slice(4, None), slice(-3, None), slice(2, -2), slice(9, 4), slice(10, 99)]:
        assert list(hits[row_slice]) == expected[row_slice]
    for index in [12, -13]:
        with pytest.raises(IndexError):
            hits[index]
    assert not games.search('white = "nobody"')


def test_slices_stay_within_the_page_of_a_scoutfish_query(games):
    expected = list(games.search('{"captured": "Q"}'))[2:7]
    hits = games.search('{"captured": "Q", "skip": 2, "limit": 5}')
    assert (list(hits), list(hits[1:]), hits[-1]) == (expected, expected[1:], expected[-1])


def test_numpy_scalars_are_accepted(games):
    assert len(games.search("check", each=numpy.True_, limit=numpy.int64(3))[1:]) == 2


def test_hit_converts_to_python_chess(games, reference_games):
    hit = games.search("check and ply > 20")[3]
    game = hit.to_game()
    original = reference_games[hit.game]
    assert game.headers["White"] == original.headers["White"]
    for actual, expected in zip(game.mainline(), original.mainline(), strict=True):
        assert (actual.move, actual.clock(), actual.eval()) == (expected.move, expected.clock(), expected.eval())
    assert hit.to_board().fen() == hit.fen
    assert len(hit.to_board().move_stack) == hit.ply
    assert pickle.loads(pickle.dumps(hit)).pgn == hit.pgn


def test_game_with_custom_start_position(tmp_path):
    start_fen = "4k3/8/8/8/8/8/4P3/4K3 b - - 0 40"
    (tmp_path / "study.pgn").write_text(
        f'[FEN "{start_fen}"]\n\n40... Kd7 {{[%clk 0:00:09]}} 41. e4 {{[%clk 0:00:07]}} *'
    )
    hits = aixq.open(tmp_path / "study.pgn").search("white plays e4")
    assert hits[0].to_board().root() == chess.Board(start_fen)
    assert "41. e4" in repr(hits[0])
    assert hits.select("movedata", "clocks_white", "clocks_black", "evals").to_arrow().to_pylist() == [
        {"movedata": None, "clocks_white": [7], "clocks_black": [9], "evals": None}
    ]


def test_notebook_output_renders_boards_and_escapes_names(games):
    hits = games.search('check and white ~ "Kelly"')
    assert ElementTree.fromstring(hits[0]._repr_svg_()).tag.endswith("svg")
    page = ElementTree.fromstring(f"<div>{hits._repr_html_()}</div>")
    assert page.findtext("p") == f"{len(hits)} games"
    assert [caption.text.split(" - ")[0] for caption in page.iter("figcaption")] == ["<b>O'Kelly</b> & co"] * 6


def test_query_error_underlines_its_span(games):
    query = 'white ~ "Réti" and mat'
    for run_query in [games.count, games.search, games.stats, lambda query: games.explore(where=query)]:
        with pytest.raises(aixq.QueryError) as exception_info:
            run_query(query)
        error = pickle.loads(pickle.dumps(exception_info.value))
        assert f"| {query}\n  | {' ' * 19}^^^\n  help: did you mean `mate`?" in str(error)
        assert error.query[slice(*error.span)] == "mat"
    for invalid_options in [{"columns": "ecco"}, {"sort": "ecco:desc"}, {"distinct": "ecco"}]:
        with pytest.raises(aixq.QueryError, match="did you mean `eco`"):
            games.search("check", **invalid_options)
    with pytest.raises(aixq.QueryError, match="at least one column"):
        games.search("check", columns=[])


def test_clock_query_without_clocks_raises(tmp_path):
    classics = ROOT / "sample/classics.parquet"
    with pytest.raises(aixq.QueryError, match="no clocks"):
        aixq.index(classics, tmp_path).search("clock < 5")
    with pytest.raises(aixq.QueryError, match="no clocks"):
        list(aixq.open(classics).search("clock < 5"))
    with pytest.raises(Exception, match="no clocks"):
        aixq.open(classics).search("clock < 5").to_arrow()


def test_an_alias_names_a_column_and_can_be_sorted_by(games):
    hits = games.search("true", columns=["game", "ply_count * 2 as length"], sort="length:desc", limit=5)
    lengths = [hit.length for hit in hits]
    assert hits.columns == ("game", "length")
    assert len(hits) == 5
    assert lengths == sorted(lengths, reverse=True) == hits.to_arrow()["length"].to_pylist()
    assert hits.select("year as y").to_arrow().to_pylist() == [{"y": 2024}] * 5
