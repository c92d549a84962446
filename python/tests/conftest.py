import os
import random
import subprocess
import sys
from pathlib import Path

import chess
import chess.engine
import chess.pgn
import pytest

import aixq
from aixq.ray._connection import LOOPBACK_ENVIRONMENT

# The test cluster uses only loopback. Ray reads these variables when a test module imports it.
os.environ.update(LOOPBACK_ENVIRONMENT)

ROOT = Path(__file__).parents[2]
PLAYERS = ["Tal, Mihail", "tal, m", "Réti, Richard", "Lasker, Emanuel", "<b>O'Kelly</b> & co"]


def generate_game(rng, game_id):
    """Generates a game of random moves with clocks and evaluations. Blunders are more likely at low clock times."""
    game = chess.pgn.Game()
    initial_seconds = rng.choice([60, 180])
    game.headers.update(
        White=rng.choice(PLAYERS),
        Black=rng.choice(PLAYERS),
        Round=str(game_id),
        Date=f"2024.{rng.randint(1, 6):02}.{rng.randint(1, 28):02}",
        ECO=f"{rng.choice('ABC')}{rng.randint(0, 3):02}",
        TimeControl=f"{initial_seconds}+0",
    )
    game.headers.update({tag: str(rng.randint(1500, 2800)) for tag in ["WhiteElo", "BlackElo"] if rng.random() < 0.9})
    board = chess.Board()
    node = game
    clocks = [initial_seconds, initial_seconds]
    score = 0
    for ply in range(rng.randint(20, 80)):
        moves = list(board.legal_moves)
        if not moves:
            break
        side = ply % 2
        is_blunder = rng.random() < 0.02 + 0.2 * 0.95 ** clocks[side]
        score = score // 2 + (300 if is_blunder else rng.randint(0, 30)) * (1 if side else -1)
        clocks[side] = max(0, clocks[side] - rng.randint(0, initial_seconds // 15))
        board.push(rng.choice(moves[:3] if ply < 4 else moves))
        node = node.add_variation(board.peek())
        node.set_eval(chess.engine.PovScore(chess.engine.Cp(score), chess.WHITE))
        node.set_clock(clocks[side])
    game.headers["Result"] = board.result() if board.is_checkmate() else rng.choice(["1-0", "0-1", "1/2-1/2"])
    return game


def get_default_environment():
    """Returns the environment for a process in which aixq must configure Ray by itself."""
    return {name: value for name, value in os.environ.items() if name not in {*LOOPBACK_ENVIRONMENT, "RAY_ADDRESS"}}


def run_cli(*args, **options):
    return subprocess.run([sys.executable, "-m", "aixq", *map(str, args)], capture_output=True, text=True, **options)


@pytest.fixture(scope="session")
def reference_games():
    """The test games as python-chess objects, from which tests compute expected values."""
    rng = random.Random(1)
    return [generate_game(rng, game_id) for game_id in range(300)]


@pytest.fixture(scope="session")
def pgn_files(reference_games, tmp_path_factory):
    """`reference_games` as four PGN files of unequal size."""
    directory = tmp_path_factory.mktemp("pgn")
    for month, (start, end) in enumerate([(0, 90), (90, 100), (100, 220), (220, 300)], 1):
        pgn = "".join(f"{game}\n\n" for game in reference_games[start:end])
        (directory / f"2024-{month:02}.pgn").write_text(pgn, "utf-8")
    return sorted(directory.iterdir())


@pytest.fixture(scope="session")
def aix_file(pgn_files, tmp_path_factory):
    path = tmp_path_factory.mktemp("aix") / "games.parquet"
    run_cli("convert", *pgn_files, "-o", path, check=True)
    return path


@pytest.fixture(scope="session")
def syzygy_directory(tmp_path_factory):
    """A WDL table for KQvK with one value for each side to move: the queen wins unless it can be captured."""
    directory = tmp_path_factory.mktemp("syzygy")
    layout_and_pieces = [0x31, 0, 0x66, 0x55, 0xEE, 0]
    values = [0x80, 4, 0x80, 0]
    table = chess.Board.tbw_magic + bytes(layout_and_pieces + values)
    (directory / "KQvK.rtbw").write_bytes(table.ljust(80, b"\0"))
    return directory


@pytest.fixture(scope="session")
def games(pgn_files, tmp_path_factory):
    return aixq.index(pgn_files, tmp_path_factory.mktemp("index") / "games.aixq")
