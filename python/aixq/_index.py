"""Opening and building a local index."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal

from . import _aixq, _requests
from ._engine import Engine, encode_engine
from ._errors import NoteWarning
from ._games import Games
from ._positions import PositionSets, to_position_text, to_position_texts
from ._preparation import Report, Tree
from ._requests import (
    DEFAULT_MEMORY_BYTES,
    Color,
    Names,
    Path,
    Paths,
    Request,
    encode_request,
    to_name_tuple,
    to_path_list,
)

if TYPE_CHECKING:
    import chess
    import chess.pgn


class Index(Games):
    """A snapshot of an index at the time it was opened, or a Parquet or PGN file that each query scans again."""

    path: str
    summary: dict[str, int] | None = None
    """Set by `aixq.index`: the counts of games `added`, `removed`, `skipped` and omitted as `duplicates`."""

    def __init__(
        self, path: Path, *, threads: int | None = None, syzygy: Paths = (), cache_size: int | None = None
    ) -> None:
        self.path = os.path.abspath(os.path.expanduser(path))
        self._options_json = encode_request({"threads": threads, "cache_size": cache_size})
        self._syzygy_directories = [os.path.abspath(os.path.expanduser(path)) for path in to_path_list(syzygy)]
        self._open_index()

    def _open_index(self) -> None:
        self._index = _aixq.Index(self.path, self._options_json).with_tablebase(self._syzygy_directories)

    @property
    def games(self) -> int | None:
        """The number of games, or `None` for an unindexed file."""
        return self._index.game_count

    def info(self) -> dict[str, Any]:
        """Returns the sources, columns and sizes, in the format of `aixq info --format json`."""
        info: dict[str, Any] = json.loads(self._index.get_info())
        return info

    def analyze(
        self,
        query: str = "true",
        *,
        engine: Engine | Path,
        each: bool = False,
        player: Names = (),
        positions: PositionSets = None,
        overwrite: bool = False,
        sort: Names = (),
        limit: int | None = None,
    ) -> dict[str, int]:
        """Stores an engine's evaluations, depths and best moves in the index, and reopens it.

        Returns the count of `games` updated, and of positions `searched`, `reused` and `skipped`. After an error or
        Ctrl-C the finished positions are stored too, and the same call resumes.

        Args:
            query: Selects the games to analyse.
            engine: The settings of a UCI engine, or only its path.
            each: Whether to analyse only the matching moments and the positions after their moves.
            player: Uses only the games of the player with this name, or with one of these names.
            positions: The sets for `position in NAME`, by name.
            overwrite: Whether to replace the evaluations and best moves that the games already have.
            sort: Sort keys, as in `search`.
            limit: The maximum number of matches.
        """
        request = {"q": query, "each": each, "sort": to_name_tuple(sort), "limit": limit}
        task = _create_engine_task(request, player, positions, engine)
        try:
            return dict(json.loads(task.analyze_matches(self._index, overwrite)))
        finally:
            self._open_index()

    def puzzles(
        self,
        query: str,
        *,
        engine: Engine | Path,
        each: bool = False,
        player: Names = (),
        positions: PositionSets = None,
        variations: bool = False,
        sort: Names = (),
        limit: int | None = None,
        output: Path | None = None,
    ) -> list[dict[str, Any]]:
        """Returns the matches whose start has a winning and unique solution, as `aixq puzzles --format jsonl` does.

        Args:
            query: Text in the query language, or Scoutfish JSON.
            engine: The settings of a UCI engine, or only its path.
            each: Whether to try every match of a game, instead of only the first.
            player: Uses only the games of the player with this name, or with one of these names.
            positions: The sets for `position in NAME`, by name.
            variations: Whether to search every line of each game tree.
            sort: Sort keys, as in `search`.
            limit: The maximum number of puzzles.
            output: A `.pgn`, `.epd`, `.csv` or `.jsonl` file to write the puzzles to.
        """
        request = {"q": query, "each": each, "variations": variations, "sort": to_name_tuple(sort), "limit": limit}
        task = _create_engine_task(request, player, positions, engine)
        return list(json.loads(task.find_puzzles(self._index, None if output is None else os.path.expanduser(output))))

    def tree(
        self,
        position: str | chess.Board = "",
        *,
        play: str | None = None,
        depth: int = 4,
        min_games: int = 1,
        min_share: float = 0,
        max_branches: int | None = None,
        where: str | None = None,
        player: Names = (),
        color: Color | None = None,
        own_moves: int | None = None,
        choose: Literal["games", "score"] = "games",
        model_games: int = 0,
        limit: int | None = None,
        positions: PositionSets = None,
    ) -> Tree:
        """Returns the tree of the moves played from `position`, with a row for each move.

        Args:
            position: Moves from the standard starting position, a FEN, or a python-chess board.
            play: Comma-separated UCI moves to play from `position`.
            depth: The number of plies to follow.
            min_games: Omits the moves that fewer games played.
            min_share: Omits the moves with a lower share of their position's games, from 0 to 1.
            max_branches: The maximum number of moves in a position.
            where: A query that restricts the games to those that match it.
            player: Restricts the games to those of the player with this name, or with one of these names.
            color: One's own side, which `score` is for. With `player`, only the player's games with it are used.
            own_moves: The maximum number of moves where `color` is to move. 1 makes the tree a repertoire.
            choose: The criterion that selects the moves of `color`.
            model_games: The number of highest-rated games to list at the end of each line.
            limit: Fails if the tree has more moves. Defaults to 1,000,000.
            positions: Maps each NAME of `position in NAME` to a path, text, or python-chess boards.
        """
        request = {
            "fen": position if isinstance(position, str) else position.fen(),
            "play": play,
            "depth": depth,
            "min_games": min_games,
            "min_share": min_share,
            "max_branches": max_branches,
            "where": where,
            "as": to_name_tuple(player),
            "color": color,
            "own_moves": own_moves,
            "choose": choose,
            "model_games": model_games,
            "limit": limit,
            "positions": to_position_texts(positions),
        }
        return Tree(_aixq.Tree(self._index, encode_request(request)))

    def repertoire(
        self,
        pgn: Path | chess.pgn.Game | Iterable[chess.pgn.Game],
        *,
        color: Color,
        report: Literal["deviations", "gaps", "lines", "conflicts"] = "gaps",
        where: str | None = None,
        player: Names = (),
        skip: int | None = None,
        limit: int | None = None,
        positions: PositionSets = None,
    ) -> Report:
        """Compares a repertoire with the games.

        Args:
            pgn: A path, PGN text, or python-chess games. Every game and every variation is a line.
            color: The side that plays the repertoire.
            report: The kind of rows to return.
            where: A query that restricts the games to those that match it.
            player: Restricts the games to those in which this player has `color`.
            skip: The number of leading rows to skip.
            limit: The maximum number of rows.
            positions: Maps each NAME of `position in NAME` to a path, text, or python-chess boards.
        """
        request = {
            "pgn": to_position_text(pgn),
            "color": color,
            "report": report,
            "where": where,
            "as": to_name_tuple(player),
            "skip": skip,
            "limit": limit,
            "positions": to_position_texts(positions),
        }
        return Report(_aixq.Report(self._index, encode_request(request)))

    def aliases(self) -> dict[str, list[str]]:
        """Returns each canonical name of the alias table with its aliases."""
        return dict(self._index.read_aliases())

    def __repr__(self) -> str:
        return f"<aixq.Index {self.path!r}, {'not indexed' if self.games is None else f'{self.games:,} games'}>"

    # The native handle is not picklable, so unpickling reopens `path`.
    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_index": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open_index()

    def _validate_search(self, search: _requests.Search) -> None:
        search.parse().check_requirements(self._index)

    def _map_shards(self, operation: Callable[..., Any], request: object) -> Iterable[Any]:
        return [operation(request, self._index)]

    def _count_rows(self, request: Request) -> int:
        return self._index.count_rows(encode_request(request))

    def _open_stream(self, search: _requests.Search) -> object:
        return search.parse().open_stream(self._index)

    def _iter_text_batches(self, search: _requests.Search) -> Iterable[list[str]]:
        return search.parse().iter_text_batches(self._index)

    def _compute_stats(self, request: Request) -> _aixq.Table:
        return _aixq.Stats(encode_request(request)).compute_table(self._index)

    def _collect_explorer_partials(self, request: Request) -> Iterable[str]:
        return [_aixq.Explore(encode_request(request)).compute_partial(self._index)]

    def _write_book(self, request: Request, output_path: str) -> dict[str, int]:
        return dict(json.loads(_aixq.Book(encode_request(request), output_path).write_file(self._index)))


def _create_engine_task(
    request: Request, player: Names, positions: PositionSets, engine: Engine | Path
) -> _aixq.EngineTask:
    search_request = {**request, "as": to_name_tuple(player), "positions": to_position_texts(positions)}
    return _aixq.EngineTask(encode_request(search_request), encode_engine(engine))


def open(path: Path, *, threads: int | None = None, syzygy: Paths = (), cache_size: int | None = None) -> Index:
    """Opens an index, or an unindexed Parquet or PGN file.

    Args:
        path: The index directory or the file.
        threads: The thread count. Defaults to the number of cores.
        syzygy: One or more directories of Syzygy tables, for `wdl` and `dtz`.
        cache_size: Bytes for the matches of recent queries. The default is 128 MiB, and 0 disables the cache.
    """
    return Index(path, threads=threads, syzygy=syzygy, cache_size=cache_size)


def index(
    inputs: Paths,
    output: Path = "games.aixq",
    *,
    where: str | None = None,
    positions: PositionSets = None,
    threads: int | None = None,
    memory: int = DEFAULT_MEMORY_BYTES,
    strict: bool = False,
    dedupe: bool = False,
    replace: bool = False,
    keep_both: bool = False,
) -> Index:
    """Builds an index, or appends the games that are not yet indexed to an existing one, and opens it.

    Args:
        inputs: Aix or PGN files (plain, .zst, .gz, .bz2, .zip), directories that contain them, URLs,
            `lichess:USER`, `chesscom:USER`, or `aix:YYYY-MM[:LEVEL]` for a month of Lichess games.
        output: The index directory.
        where: A query. Only the games that match it are indexed.
        positions: The position sets that `where` names.
        threads: The thread count. Defaults to the number of cores.
        memory: The memory limit in bytes.
        strict: Whether an invalid game raises an error instead of a `SkippedGamesWarning`.
        dedupe: Whether to omit duplicates: the same moves, players and result, with compatible dates.
        replace: If a source or its `where` has changed, removes its old games.
        keep_both: If a source or its `where` has changed, keeps both its old and its new games.
    """
    options = {
        "threads": threads,
        "where": where,
        "positions": to_position_texts(positions),
        "memory": memory,
        "strict": strict,
        "dedupe": dedupe,
        "replace": replace,
        "keep_both": keep_both,
    }
    input_paths = [os.path.expanduser(path) for path in to_path_list(inputs)]
    summary = _aixq.build_index(input_paths, os.path.expanduser(output), encode_request(options))
    built_index = Index(output, threads=threads)
    built_index.summary = dict(json.loads(summary))
    if lost_count := built_index.summary.pop("lost_analysis"):
        message = "`analyze` with the same settings restores it without a new search"
        warnings.warn(f"removed the engine analysis of {lost_count} of the games; {message}", NoteWarning, stacklevel=2)
    return built_index
