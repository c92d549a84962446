"""Statistics and their charts and heatmaps."""

import json
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from . import _aixq
from ._arrow import Tabular
from ._notes import Note

# Maximum number of rows in `repr(stats)`.
_PREVIEW_ROW_COUNT = 30


class Chart:
    """A line or bar chart, which a notebook renders."""

    def __init__(self, svg: str) -> None:
        self.svg = svg
        """The chart as an SVG document."""

    def _repr_svg_(self) -> str:
        return self.svg


class Heatmap:
    """A value per board square. A notebook renders it as SVG, and `print` as text."""

    def __init__(self, svg: str, text: str) -> None:
        self.svg = svg
        """The heatmap as an SVG document."""
        self._text = text

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_svg_(self) -> str:
        return self.svg


class Stats(Tabular):
    """A row per group. Iterating or indexing yields dicts, and a notebook renders groups by square as a heatmap."""

    def __init__(self, table: _aixq.Table, find_notes: Callable[[int], list[Note]]) -> None:
        self._table = table
        self._find_notes = find_notes
        self.columns = tuple(table.column_names)
        """The names of the key, outcome and aggregate columns."""
        self.matches = table.match_count
        """The number of matching games or moments, including those in omitted groups."""

    @cached_property
    def notes(self) -> list[Note]:
        """Remarks that explain the result, such as a key that no game has. They are computed on first access."""
        return self._find_notes(self.matches)

    def chart(self, column: str | None = None) -> Chart:
        """Returns a line chart if the first key is a number or a date, or else a bar chart. Further keys form series.

        `column` defaults to the first added column, or else to `score` with its margins, or to `count` for moments.
        """
        return Chart(self._table.render_chart(column))

    def heatmap(self, column: str | None = None) -> Heatmap:
        """Returns a heatmap of `column`: by default the first added column, or `count`. One key must be a square.

        With a second key that has two values, it shows the difference between them.
        """
        return Heatmap(*self._table.render_heatmap(column))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.open_stream()

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return dict(zip(self.columns, json.loads(self._table.get_row(range(len(self))[index])), strict=True))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        notes = "".join(f"\nnote: {note['message']}" for note in self.notes)
        return self._table.format_text(_PREVIEW_ROW_COUNT).rstrip() + notes

    def _repr_svg_(self) -> str | None:
        return self.heatmap().svg if self._table.is_by_square else None
