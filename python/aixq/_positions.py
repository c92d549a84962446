"""Converts position sets and repertoires to the text that a request has."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

from . import _aixq
from ._requests import Path

if TYPE_CHECKING:
    import chess
    import chess.pgn

PositionSet: TypeAlias = "Path | chess.Board | chess.pgn.Game | Iterable[str | chess.Board | chess.pgn.Game]"
"""A path, the text of a file, or python-chess boards or games, or FENs."""
PositionSets: TypeAlias = "Mapping[str, PositionSet] | None"

# No PGN or FEN ends in one of these, so a string that does is a path.
_FILE_SUFFIXES = (".pgn", ".epd", ".fen", ".txt", ".gz", ".zst", ".bz2")


def to_position_text(positions: PositionSet) -> str:
    """Returns `positions` as PGN, or with a FEN on each line."""
    is_file_name = isinstance(positions, str) and "\n" not in positions and positions.lower().endswith(_FILE_SUFFIXES)
    if isinstance(positions, str) and not is_file_name:
        return positions
    if isinstance(positions, str | os.PathLike):
        return _aixq.read_position_file(os.path.expanduser(positions))
    # A python-chess game is iterable too, over its variations.
    is_collection = isinstance(positions, Iterable) and not hasattr(positions, "headers")
    items = positions if isinstance(positions, Iterable) and is_collection else [positions]
    return "\n\n".join(item.fen() if hasattr(item, "fen") else str(item) for item in items)


def to_position_texts(sets: PositionSets) -> dict[str, str]:
    """Returns the value of the request parameter `positions`. Files are read here, so a shard needs no copy of them."""
    return {name: to_position_text(positions) for name, positions in (sets or {}).items()}
