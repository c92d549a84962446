"""Requests as dicts with the field names of `aixq::request`. The extension module validates them.

They are picklable, so Ray sends them to its workers.
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from . import _aixq
from ._errors import QueryError

Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Iterable[Path]
Names: TypeAlias = str | Iterable[str]
Color: TypeAlias = Literal["white", "black"]
PlayerNames: TypeAlias = str | Sequence[str] | None
Request: TypeAlias = Mapping[str, Any]

DEFAULT_MEMORY_BYTES = 1 << 30


def to_name_tuple(names: Names) -> tuple[str, ...]:
    """Normalizes a single name or an iterable of names to a tuple."""
    return (names,) if isinstance(names, str) else tuple(names)


def to_path_list(paths: Paths) -> list[str]:
    """Normalizes a single path or an iterable of paths to a list of strings."""
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _convert_numpy_scalar(value: Any) -> object:
    if getattr(value, "ndim", None) != 0:
        raise QueryError(f"invalid argument of type {type(value).__name__}: {value!r}")
    return value.item()


encode_request = json.JSONEncoder(default=_convert_numpy_scalar).encode
"""Serializes a request for the extension module."""


class Search(NamedTuple):
    """A search request, and the Arrow columns of its result."""

    request: Request
    columns: tuple[str, ...]
    hit_columns: tuple[str, ...] = ()
    """The columns whose keys the `_hit` column includes."""

    def with_parameters(self, **parameters: object) -> Self:
        """Returns a copy in which `parameters` replace those of the request."""
        return self._replace(request={**self.request, **parameters})

    def with_columns(self, columns: Iterable[str]) -> Self:
        """Returns a copy with only `columns`. The request declares each `KEY as NAME`, so that `sort` can use NAME."""
        aliases = {column: _aixq.Search.parse_alias(column) for column in columns}
        show = dict.fromkeys([*self.request.get("show", ()), *filter(aliases.get, aliases)])
        names = dict.fromkeys(alias or column for column, alias in aliases.items())
        return self.with_parameters(show=tuple(show))._replace(columns=tuple(names))

    def parse(self) -> _aixq.Search:
        """Validates the request and resolves the columns."""
        return _aixq.Search(encode_request(self.request), self.columns, self.hit_columns)
