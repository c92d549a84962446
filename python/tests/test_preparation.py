"""Trees, repertoire reports and position sets, compared with python-chess."""

import io
from collections import Counter

import chess
import chess.pgn
import pytest

import aixq


def list_nodes(node):
    return [descendant for child in node.variations for descendant in [child, *list_nodes(child)]]


def list_epds(game):
    board = game.board()
    epds = [board.epd()]
    for move in game.mainline_moves():
        board.push(move)
        epds.append(board.epd())
    return epds


def test_tree_pgn_has_the_rows_of_the_tree(games, reference_games):
    tree = games.tree(depth=5, min_games=2)
    first_moves = Counter(game.next().san() for game in reference_games)
    assert {row["move"]: row["games"] for row in tree if row["depth"] == 1} == first_moves
    game = chess.pgn.read_game(io.StringIO(tree.to_pgn()))
    assert not game.errors
    assert [node.board().fen() for node in list_nodes(game)] == [row["fen"] for row in tree]
    assert tree.to_arrow()["line"].to_pylist() == [row["line"] for row in tree]
    assert "more rows" in repr(tree)


def test_model_games_continue_their_lines(games, reference_games):
    board = chess.Board()
    board.push(reference_games[0].next().move)
    tree = games.tree(board, depth=2, color="black", own_moves=1, model_games=2)
    game = chess.pgn.read_game(io.StringIO(tree.to_pgn()))
    assert not game.errors
    assert game.end().board() == reference_games[tree[1]["model_games"][0]["game"]].end().board()


def test_explorer_gives_the_results_of_the_player(games, reference_games):
    results = Counter(game.headers["Result"] for game in reference_games if game.headers["White"] == "Lasker, Emanuel")
    response = games.explore(player="Lasker", color="white")
    assert [response["white"], response["draws"], response["black"]] == [results[r] for r in ["1-0", "1/2-1/2", "0-1"]]
    assert response["score"] == pytest.approx((results["1-0"] + results["1/2-1/2"] / 2) / results.total())
    assert all(move["reached"] >= move["white"] and move["lastDate"].startswith("2024-") for move in response["moves"])


def test_repertoire_is_a_path_or_text_or_game(games, reference_games, tmp_path):
    pgn = games.tree(depth=4, color="white", own_moves=1, max_branches=2).to_pgn()
    path = tmp_path / "white.pgn"
    path.write_text(pgn, "utf-16")
    game = chess.pgn.read_game(io.StringIO(pgn))
    epds = {node.board().epd() for node in [game, *list_nodes(game)]}
    expected = [max(ply for ply, epd in enumerate(list_epds(game)) if epd in epds) for game in reference_games]
    for source in [pgn, path, str(path), game]:
        assert [row["ply"] for row in games.repertoire(source, color="white", report="deviations")] == expected
    gaps = games.repertoire(pgn, color="white").to_arrow()["probability"].to_pylist()
    assert gaps
    assert gaps == sorted(gaps, reverse=True)
    assert len(games.repertoire(pgn, color="white", report="conflicts")) == 0
    with pytest.raises(aixq.QueryError, match="color"):
        games.repertoire(pgn, color="green")


def test_position_set_is_a_path_or_text_or_boards(games, reference_games, tmp_path):
    boards = [game.next().next().next().board() for game in reference_games[:4]]
    epds = {board.epd() for board in boards}
    expected = [game_id for game_id, game in enumerate(reference_games) if epds.intersection(list_epds(game))]
    path = tmp_path / "set.epd"
    path.write_text("\n".join(epds))
    query = "position in sample"
    for source in [boards, epds, path, str(path), path.read_text()]:
        assert games.search(query, positions={"sample": source}).to_arrow()["game"].to_pylist() == expected
    positions = {"sample": boards}
    assert games.count(query, positions=positions) == len(expected)
    assert games.stats(query, positions=positions).matches == len(expected)
    assert sum(move["reached"] for move in games.explore(where=query, positions=positions)["moves"]) == len(expected)
    assert sum(row["games"] for row in games.tree(depth=1, where=query, positions=positions)) == len(expected)
    assert games.book(tmp_path / "book.bin", where=query, positions=positions, min_rating=0)["games"] == len(expected)
    assert games.count(query, positions={"sample": chess.Board()}) == len(reference_games)
    with pytest.raises(aixq.QueryError, match="positions"):
        games.count(query)
