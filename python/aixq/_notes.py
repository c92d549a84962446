"""Notes on a result."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal, Protocol, TypedDict

from . import _aixq, _requests
from ._requests import Request, encode_request


class NameCount(TypedDict):
    """One spelling of a player's name, with its number of games."""

    name: str
    games: int


class Note(TypedDict):
    """A remark that explains a result. `names` has the players that `message` lists or suggests."""

    kind: Literal["unknown_value", "spellings", "missing_data"]
    message: str
    names: list[NameCount]


class ShardMapper(Protocol):
    """The method of `Games` that runs an operation on each of its indexes."""

    def _map_shards(self, operation: Callable[..., Any], request: object) -> Iterable[Any]: ...


def collect_search_findings(search: _requests.Search, index: _aixq.Index, match_count: int) -> str:
    return search.parse().collect_findings(index, match_count)


def collect_stats_findings(request: Request, index: _aixq.Index, match_count: int) -> str:
    return _aixq.Stats(encode_request(request)).collect_findings(index, match_count)


def collect_explorer_findings(request: Request, index: _aixq.Index, match_count: int) -> str:
    return _aixq.Explore(encode_request(request)).collect_findings(index, match_count)


def find_notes(games: ShardMapper, collect: Callable[..., str], request: object, match_count: int) -> list[Note]:
    """Returns the notes on `request`, which has `match_count` matches. `collect` is a function of this module."""
    findings = games._map_shards(partial(collect, match_count=match_count), request)
    notes: list[Note] = json.loads(_aixq.build_notes(list(findings)))
    return notes
