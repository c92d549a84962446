"""The query API shared by a local index and a sharded one."""

from __future__ import annotations

import json
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from . import _aixq, _requests
from ._errors import NoteWarning
from ._hits import COLUMNS, Hits
from ._notes import collect_explorer_findings, collect_search_findings, collect_stats_findings, find_notes
from ._positions import PositionSets, to_position_texts
from ._report import PlayerReport, build_report
from ._requests import Color, Names, Path, PlayerNames, Request, encode_request, to_name_tuple
from ._stats import Stats

if TYPE_CHECKING:
    import chess


class Games(ABC):
    """A searchable collection of games. It is thread-safe, and Ctrl-C cancels a running query."""

    def count(
        self,
        query: str,
        *,
        each: bool = False,
        variations: bool = False,
        player: PlayerNames = None,
        positions: PositionSets = None,
    ) -> int:
        """Returns the number of games that match `query`, or with `each` the number of matching moments.

        With `variations`, every line of each game tree is searched. `player` is as for `search`.
        A count of 0 issues its notes as `NoteWarning`s.
        """
        request = {
            "q": query,
            "each": each,
            "variations": variations,
            "as": player,
            "positions": to_position_texts(positions),
        }
        count = self._count_rows(request)
        if count == 0:
            for note in find_notes(self, collect_search_findings, _requests.Search(request, ("game",)), count):
                warnings.warn(note["message"], NoteWarning, stacklevel=2)
        return count

    def search(
        self,
        query: str,
        *,
        each: bool = False,
        variations: bool = False,
        player: PlayerNames = None,
        columns: Names = COLUMNS,
        show: Names = (),
        sort: Names = (),
        distinct: str | None = None,
        sample: int | None = None,
        skip: int | None = None,
        limit: int | None = None,
        positions: PositionSets = None,
    ) -> Hits:
        """Returns a row per matching game, or with `each` per moment. The search is lazy: it runs when rows are read.

        Args:
            query: Text in the query language, or Scoutfish JSON.
            each: Whether to return a row for every moment at which a match ends.
            variations: Whether to search every line of each game tree. Adds the column `variation`.
            player: One or more names. Selects this player's games, and enables terms such as `my_move` and `outcome`.
            columns: Any of `COLUMNS`; `movedata`, `clocks_white`, `clocks_black`, `evals`, `pgn`, `pgn_from_match`,
                `pgn_to_match` or `epd`; or any key.
            show: Columns to append to `columns`. A key may end with `as NAME`, which `sort` and `distinct` can use.
            sort: Sort keys, each as `KEY` or `KEY:desc`. Ties are in game order.
            distinct: A key. Only the first row for each of its values is kept.
            sample: With `each`, the maximum number of moments per game. The sample is deterministic.
            skip: The number of leading rows to skip, after any that a Scoutfish query skips.
            limit: The maximum number of rows.
            positions: Maps each NAME of `position in NAME` to a path, text, or python-chess boards.
        """
        projection = to_name_tuple(columns) + ("variation",) * variations + to_name_tuple(show)
        request = {
            "q": query,
            "each": each,
            "variations": variations,
            "as": player,
            "sort": to_name_tuple(sort),
            "distinct": distinct,
            "sample": sample,
            "skip": skip,
            "limit": limit,
            "positions": to_position_texts(positions),
        }
        return Hits(self, _requests.Search(request, ()).with_columns(projection))

    def stats(
        self,
        query: str,
        *,
        by: Names = (),
        each: bool = False,
        variations: bool = False,
        player: PlayerNames = None,
        avg: Names = (),
        sum: Names = (),
        rate: Names = (),
        min: Names = (),
        max: Names = (),
        median: Names = (),
        count_distinct: Names = (),
        show: Names = (),
        having: str | None = None,
        sort: Names = (),
        min_count: int = 0,
        skip: int = 0,
        limit: int | None = None,
        max_groups: int | None = None,
        positions: PositionSets = None,
        memory: int | None = None,
    ) -> Stats:
        """Returns a row per group of matches, largest first, with `count`, `wins`, `draws`, `losses` and `score`.

        Args:
            query: Text in the query language, or Scoutfish JSON.
            by: The keys to group by. The suffix `as NAME` names a key, or any added column.
            each: Whether to count moments instead of games.
            variations: Whether to search every line of each game tree.
            player: As for `search`. Outcomes are then the player's instead of White's.
            avg: Numeric expressions, each of which adds a column such as `avg(loss)`.
            sum: Numeric expressions, each of which adds a column such as `sum(spent)`.
            rate: Predicates, each of which adds a column with the fraction of the group that satisfies it.
            min: Keys, each of which adds a column with its least value.
            max: Keys, each of which adds a column with its greatest value.
            median: Numeric expressions, each of which adds a column with its exact median.
            count_distinct: Keys, each of which adds a column with its exact number of distinct values.
            show: Any of the columns `share`, `margin` and `expected_score`.
            having: Keeps the groups whose columns satisfy a condition, such as `count >= 50 and score > 0.55`.
            sort: Sort columns, each as `NAME` or `NAME:desc`. `key` stands for all keys.
            min_count: Omits groups with a lower count.
            skip: The number of leading rows to skip.
            limit: The maximum number of rows.
            positions: Maps each NAME of `position in NAME` to a path, text, or python-chess boards.
            max_groups: Fails if there are more groups, listed or not. By default 10,000,000 may be listed.
            memory: The bytes for groups, 1 GiB by default. Beyond it they spill to disk, or on Ray the request fails.
        """
        request = {
            "q": query,
            "each": each,
            "variations": variations,
            "by": to_name_tuple(by),
            "as": player,
            "avg": to_name_tuple(avg),
            "sum": to_name_tuple(sum),
            "rate": to_name_tuple(rate),
            "min": to_name_tuple(min),
            "max": to_name_tuple(max),
            "median": to_name_tuple(median),
            "count_distinct": to_name_tuple(count_distinct),
            "show": to_name_tuple(show),
            "having": having,
            "sort": to_name_tuple(sort),
            "min_count": min_count,
            "skip": skip,
            "limit": limit,
            "max_groups": max_groups,
            "positions": to_position_texts(positions),
            "memory": memory,
        }
        return Stats(self._compute_stats(request), partial(find_notes, self, collect_stats_findings, request))

    def explore(
        self,
        position: str | chess.Board = "",
        *,
        play: str | None = None,
        where: str | None = None,
        player: Names = (),
        color: Color | None = None,
        top_games: int = 4,
        recent_games: int = 4,
        history: bool = False,
        positions: PositionSets = None,
    ) -> dict[str, Any]:
        """Returns the moves played from `position` and their outcomes, in the Lichess explorer's response format.

        Its additional key `notes` has the notes on the filter.

        Args:
            position: Moves from the standard starting position, a FEN, or a python-chess board.
            play: Comma-separated UCI moves to play from `position`.
            where: A query that restricts the games to those that match it.
            player: Restricts the games to those of the player with this name, or with one of these names.
            color: Adds this side's `score`. With `player`, restricts the games to the player's with this color.
            top_games: The number of highest-rated games to list.
            recent_games: The number of most recent games to list.
            history: Whether to include the outcomes per month.
            positions: Maps each NAME of `position in NAME` to a path, text, or python-chess boards.
        """
        request = {
            "fen": position if isinstance(position, str) else position.fen(),
            "play": play,
            "where": where,
            "as": to_name_tuple(player),
            "color": color,
            "top_games": top_games,
            "recent_games": recent_games,
            "history": history,
            "positions": to_position_texts(positions),
        }
        parsed = _aixq.Explore(encode_request(request))
        response: dict[str, Any] = json.loads(parsed.merge_partials(self._collect_explorer_partials(request)))
        game_count = response["white"] + response["draws"] + response["black"]
        notes = find_notes(self, collect_explorer_findings, request, game_count) if parsed.has_filter else []
        return {**response, "notes": notes}

    def player(self, name: Names, *, where: str | None = None, lines: int | None = None) -> PlayerReport:
        """Returns the report on a player: ratings, results, repertoire, accuracy and use of the clock.

        Args:
            name: The player's name, or several names of the same player.
            where: A query that restricts the games to those that match it.
            lines: The number of main lines with each color. Defaults to 15.
        """
        return build_report(self, {"name": to_name_tuple(name), "where": where, "lines": lines})

    def book(
        self,
        path: Path,
        *,
        where: str | None = None,
        min_rating: int = 2600,
        max_moves: int = 25,
        min_games: int = 1,
        positions: PositionSets = None,
    ) -> dict[str, int]:
        """Writes an opening book, and returns its `games`, `positions` and `moves` counts.

        Args:
            path: A `.db` file for GambitFlow's SQLite, or a `.bin` file for Polyglot.
            where: A query that restricts the games to those that match it.
            min_rating: The minimum rating of both players. 0 also includes unrated games.
            max_moves: The maximum number of full moves to read from each game.
            min_games: Omits positions whose total move count is lower.
            positions: Maps each NAME of `position in NAME` to a path, text, or python-chess boards.
        """
        request = {
            "where": where,
            "min_rating": min_rating,
            "max_moves": max_moves,
            "min_games": min_games,
            "positions": to_position_texts(positions),
        }
        return self._write_book(request, os.path.expanduser(path))

    def _validate_search(self, search: _requests.Search) -> None:
        """Raises the errors that are detectable without running `search`."""
        search.parse()

    @abstractmethod
    def _map_shards(self, operation: Callable[..., Any], request: object) -> Iterable[Any]:
        """Returns `operation(request, index)` for each index, in game order. Both arguments must be picklable."""

    @abstractmethod
    def _count_rows(self, request: Request) -> int: ...

    @abstractmethod
    def _open_stream(self, search: _requests.Search) -> object:
        """Returns the rows of `search` as an Arrow C stream capsule."""

    @abstractmethod
    def _iter_text_batches(self, search: _requests.Search) -> Iterable[list[str]]:
        """Returns the values of the single column of `search`, in batches."""

    @abstractmethod
    def _compute_stats(self, request: Request) -> _aixq.Table: ...

    @abstractmethod
    def _collect_explorer_partials(self, request: Request) -> Iterable[str]:
        """Returns the serialized partial results for `_aixq.Explore.merge_partials`."""

    @abstractmethod
    def _write_book(self, request: Request, output_path: str) -> dict[str, int]: ...
