"""The table that `aixq book` writes, built with python-chess."""

import json
import sqlite3
from collections import defaultdict
from itertools import islice
from pathlib import Path

import chess
import chess.pgn

MAX_PLIES = 50
WHITE_SCORES = {"1-0": 1.0, "1/2-1/2": 0.5, "0-1": 0.0}


def build_book(pgn: Path, database: sqlite3.Connection, min_rating: int) -> None:
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    ratings: dict[str, list[int]] = defaultdict(list)
    with pgn.open(encoding="utf-8") as file:
        while (game := chess.pgn.read_game(file)) is not None:
            game_ratings = [int(game.headers.get(tag, 0)) for tag in ("WhiteElo", "BlackElo")]
            white_score = WHITE_SCORES.get(game.headers["Result"])
            if white_score is None or min(game_ratings) < min_rating:
                continue
            board = game.board()
            for move in islice(game.mainline_moves(), MAX_PLIES):
                fen = board.epd()
                score = white_score if board.turn else 1 - white_score
                scores[fen][board.san_and_push(move)].append(score)
                ratings[fen] += filter(None, game_ratings)

    database.execute(
        "CREATE TABLE openings (fen TEXT PRIMARY KEY, move_data TEXT, total_games INTEGER, avg_elo INTEGER)"
    )
    for fen, moves in scores.items():
        data = {
            san: {
                "frequency": len(move_scores),
                "score_sum": sum(move_scores),
                "avg_score": sum(move_scores) / len(move_scores),
            }
            for san, move_scores in moves.items()
        }
        position_ratings = ratings[fen]
        average = int(sum(position_ratings) / len(position_ratings) + 0.5) if position_ratings else None
        row = (fen, json.dumps(data), sum(map(len, moves.values())), average)
        database.execute("INSERT INTO openings VALUES (?, ?, ?, ?)", row)
    database.commit()
