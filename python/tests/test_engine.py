import csv
import io
import shutil

import chess
import chess.pgn
import pyarrow
import pytest
from conftest import ROOT, run_cli

import aixq

MOCK_ENGINE = ROOT / "tests/fixtures/mock-engine"
STOCKFISH = shutil.which("stockfish")
CHESS960_GAME = '[White "A \\"B\\"; C\\\\"]\n[FEN "r5k1/8/8/8/8/8/8/1R4K1 w Qq - 0 1"]\n\n1. Rb2 O-O-O 2. Rd2 Kc7 *\n'


def read_pgn(text):
    stream = io.StringIO(text)
    games = list(iter(lambda: chess.pgn.read_game(stream), None))
    assert games
    assert not [error for game in games for error in game.errors]
    return games


def read_epd(line):
    board = chess.Board(chess960=True)
    return board, board.set_epd(line)


def test_python_chess_reads_excerpts_and_epd(tmp_path):
    path = tmp_path / "games.pgn"
    path.write_text((ROOT / "sample/classics.pgn").read_text("utf-8") + "\n" + CHESS960_GAME, "utf-8")
    query = "ply = 0 or ply = 1 or castle or end"
    hits = aixq.open(path).search(query, each=True, columns=("fen", "move", "pgn_from_match", "pgn_to_match", "epd"))
    rows = pyarrow.table(hits).to_pylist()

    def search(output_format):
        return run_cli("search", path, query, "--each", "--format", output_format, check=True).stdout

    outputs = read_pgn(search("pgn-from-match")), read_pgn(search("pgn-to-match")), search("epd").splitlines()
    for row, from_match, to_match, epd in zip(rows, *outputs, strict=True):
        assert from_match.board().fen() == to_match.end().board().fen() == row["fen"]
        assert read_pgn(row["pgn_from_match"])[0].board().fen() == row["fen"]
        assert read_pgn(row["pgn_to_match"])[0].end().board().fen() == row["fen"]
        for line in (epd, row["epd"]):
            board, operations = read_epd(line)
            assert board.fen() == row["fen"]
            assert (board.san(operations["sm"]) if "sm" in operations else None) == row["move"]


def test_analyze_updates_the_index_and_reports_failures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "games.pgn").write_text("1. e4 *\n")
    board = chess.Board()
    replies = [f"{board.epd()}|info depth 3 score cp 20\n{board.epd()}|bestmove e2e4\n"]
    board.push_san("e4")
    replies.append(f"{board.epd()}|info depth 4 score cp -31\n{board.epd()}|bestmove c7c5\n")
    (tmp_path / "replies").write_text("".join(replies))
    games = aixq.index("games.pgn")

    with pytest.raises(aixq.Error, match="cannot be started"):
        games.analyze(engine=tmp_path / "missing")
    with pytest.raises(aixq.QueryError, match="has no option"):
        games.analyze(engine=aixq.Engine(MOCK_ENGINE, options={"Other": 1}))
    assert games.analyze(engine=MOCK_ENGINE, player="Nobody")["games"] == 0
    summary = games.analyze(engine=aixq.Engine(MOCK_ENGINE, depth=4, options={"Hash": 2}))
    assert summary == {"games": 1, "searched": 2, "reused": 0, "skipped": 0}
    assert games.count("eval = 0.31 and depth = 4") == 1

    (tmp_path / "games.pgn").write_text("1. d4 *\n")
    with pytest.warns(aixq.NoteWarning, match="removed the engine analysis"):
        aixq.index("games.pgn", replace=True)


@pytest.mark.skipif(STOCKFISH is None, reason="needs `stockfish` in PATH")
def test_python_chess_reads_puzzles(tmp_path):
    games = aixq.open(ROOT / "sample/classics.pgn")
    for name in ("out.pgn", "out.epd", "out.csv"):
        engine = aixq.Engine(STOCKFISH, depth=6)
        puzzles = games.puzzles("gives_check next true next gives_mate", engine=engine, limit=4, output=tmp_path / name)
    assert len(puzzles) == 4
    pgn_games = read_pgn((tmp_path / "out.pgn").read_text("utf-8"))
    epd_lines = (tmp_path / "out.epd").read_text("utf-8").splitlines()
    records = csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines())
    for puzzle, game, epd, record in zip(puzzles, pgn_games, epd_lines, records, strict=True):
        solution = [chess.Move.from_uci(uci) for uci in puzzle["uci"]]
        assert (game.board().fen(), list(game.mainline_moves())) == (puzzle["fen"], solution)
        assert game.end().board().is_checkmate()
        board, operations = read_epd(epd)
        assert (board.fen(), operations["bm"], operations["pv"]) == (puzzle["fen"], solution[:1], solution)
        board = chess.Board(record["FEN"])
        opponent_move, *moves = record["Moves"].split()
        board.push_uci(opponent_move)
        assert (board.fen(), moves, record["Themes"].split()) == (puzzle["fen"], puzzle["uci"], puzzle["themes"])
