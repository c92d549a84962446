"""Opening trees and repertoire reports."""

import json
from collections.abc import Iterator
from typing import Any

from . import _aixq
from ._arrow import Tabular
from ._notes import Note

# Maximum number of rows in `repr(report)`.
_PREVIEW_ROW_COUNT = 60


class Report(Tabular):
    """The rows of a repertoire report. Iterating or indexing yields dicts."""

    def __init__(self, rows: _aixq.Report | _aixq.Tree) -> None:
        self._rows = rows
        self.notes: list[Note] = json.loads(rows.get_notes())
        """Remarks that explain the result, such as a name that no game has."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.open_stream()

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        row: dict[str, Any] = json.loads(self._rows.get_row(range(len(self))[index]))
        return row

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        lines = [self._rows.format_text(_PREVIEW_ROW_COUNT).rstrip()]
        if len(self) > _PREVIEW_ROW_COUNT:
            lines.append(f"… {len(self) - _PREVIEW_ROW_COUNT:,} more rows")
        return "\n".join(lines + [f"note: {note['message']}" for note in self.notes])


class Tree(Report):
    """An opening tree, with a row for each move in depth-first order."""

    _rows: _aixq.Tree

    def to_pgn(self) -> str:
        """Returns the tree as one game with variations."""
        return self._rows.format_pgn()
