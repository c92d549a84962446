"""Search results."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, Protocol, overload

from . import _aixq, _requests
from ._arrow import Tabular
from ._errors import QueryError
from ._notes import Note, ShardMapper, collect_search_findings, find_notes

if TYPE_CHECKING:
    import chess
    import chess.pgn

COLUMNS: tuple[str, ...] = tuple(_aixq.Search.list_standard_columns())
"""The default columns, which are those of `aixq search --format jsonl`."""

# Maximum number of boards in the notebook representation of `Hits`.
_PREVIEW_BOARD_COUNT = 6


class SearchBackend(ShardMapper, Protocol):
    """The methods of `Games` that `Hits` calls to run its search."""

    def _validate_search(self, search: _requests.Search) -> None: ...
    def _count_rows(self, request: _requests.Request) -> int: ...
    def _open_stream(self, search: _requests.Search) -> object: ...
    def _iter_text_batches(self, search: _requests.Search) -> Iterable[list[str]]: ...


class Hit(Mapping[str, Any]):
    """One match. All `COLUMNS` and the keys of the search are accessible as `hit["fen"]` or `hit.fen`."""

    def __init__(self, cells: dict[str, Any], pgn: str) -> None:
        self._cells = cells
        self.pgn = pgn
        """The complete game as PGN, with its tags, comments and variations."""

    def __getitem__(self, column: str) -> Any:
        return self._cells[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)

    def __getattr__(self, column: str) -> Any:
        if column not in vars(self).get("_cells", ()):
            raise AttributeError(f"a hit has no column {column!r}")
        return self._cells[column]

    def to_game(self) -> chess.pgn.Game:
        """Returns the complete game as a python-chess game."""
        import chess.pgn

        game = chess.pgn.read_game(io.StringIO(self.pgn))
        assert game is not None, "a game's PGN is never empty"
        return game

    def to_board(self) -> chess.Board:
        """Returns the matching position as a python-chess board, with the preceding moves on its move stack."""
        game = self.to_game()
        board = game.board()
        for move in list(game.mainline_moves())[: self.ply]:
            board.push(move)
        return board

    def _format_caption(self) -> str:
        *_, turn, _, _, _, move_number = self.fen.split()
        move = f"{move_number}{'.' if turn == 'w' else '...'} {self.move}" if self.move else "at the end"
        parts = f"{self.white or '?'} - {self.black or '?'}", self.date, self.result, move
        return ", ".join(part for part in parts if part)

    def __repr__(self) -> str:
        return f"<aixq.Hit game {self.game}, ply {self.ply}: {self._format_caption()!r}>"

    def _repr_svg_(self, size: int = 360) -> str:
        import chess.svg

        board = self.to_board()
        moves = [chess.Move.from_uci(self.uci)] if self.uci else []
        checked_square = board.king(board.turn) if board.is_check() else None
        arrows = [(move.from_square, move.to_square) for move in moves]
        return chess.svg.board(board, arrows=arrows, check=checked_square, size=size)


class Hits(Tabular):
    """The rows of a search. Each read reruns the search and buffers only a few batches.

    Iterating or indexing yields `Hit` objects, and slicing returns a new `Hits`.
    """

    def __init__(self, backend: SearchBackend, search: _requests.Search) -> None:
        backend._validate_search(search)
        self._backend = backend
        self._search = search
        self._row_count: int | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        """The column names of the Arrow stream."""
        return self._search.columns

    @cached_property
    def notes(self) -> list[Note]:
        """Remarks that explain the result, such as the spellings of a name. They are computed on first access."""
        first_row = self._search.with_parameters(skip=None, limit=1, sort=(), distinct=None)
        match_count = self._row_count or self._backend._count_rows(first_row.request)
        return find_notes(self._backend, collect_search_findings, self._search, match_count)

    def select(self, *columns: str) -> Hits:
        """Returns the same rows with only `columns`. Fewer are faster: Arrow streams have no projection pushdown."""
        return Hits(self._backend, self._search.with_columns(columns))

    def __arrow_c_schema__(self) -> object:
        return self._search.parse().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._backend._open_stream(self._search)

    def __len__(self) -> int:
        if self._row_count is None:
            self._row_count = self._backend._count_rows(self._search.request)
        return self._row_count

    def __iter__(self) -> Iterator[Hit]:
        projection = {*COLUMNS, *(column.strip() for column in self.columns)}
        search = self._search._replace(columns=("_hit",), hit_columns=self.columns)
        for batch in self._backend._iter_text_batches(search):
            for cells, pgn in map(json.loads, batch):
                # Rows from shards also contain the sort and distinct keys used for merging.
                yield Hit({name: cell for name, cell in cells.items() if name in projection}, pgn)

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> Hits: ...
    def __getitem__(self, index: int | slice) -> Hit | Hits:
        if not isinstance(index, slice):
            for hit in self[index : index + 1 or None]:
                return hit
            raise IndexError(f"row index {index} is out of range")
        limit = self._search.request["limit"]
        max_row_count = sys.maxsize if limit is None else min(limit, sys.maxsize)
        has_negative_bound = any(bound is not None and bound < 0 for bound in (index.start, index.stop))
        rows = range(len(self) if has_negative_bound else max_row_count)[index]
        if rows.step != 1:
            raise QueryError(f"slice step must be 1, not {rows.step}")
        skip = (self._search.request["skip"] or 0) + rows.start
        return Hits(self._backend, self._search.with_parameters(skip=skip, limit=len(rows)))

    def __repr__(self) -> str:
        return f"<aixq.Hits of {self._search.request['q']!r}>"

    def _repr_html_(self) -> str:
        figures = "".join(
            f'<figure style="margin:0;width:240px">{hit._repr_svg_(240)}'
            f'<figcaption class="tex2jax_ignore mathjax_ignore">{escape(hit._format_caption())}</figcaption></figure>'
            for hit in self[:_PREVIEW_BOARD_COUNT]
        )
        noun = ("moment" if self._search.request["each"] else "game") + "s" * (len(self) != 1)
        lines = [f"{len(self):,} {noun}", *(escape(f"note: {note['message']}") for note in self.notes)]
        summary = "".join(f'<p class="tex2jax_ignore mathjax_ignore">{line}</p>' for line in lines)
        return f'{summary}<div style="display:flex;flex-wrap:wrap;gap:1em">{figures}</div>'
