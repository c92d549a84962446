"""The report on a player."""

import json
from typing import Any

from . import _aixq
from ._notes import ShardMapper, find_notes
from ._requests import Request, encode_request


class PlayerReport(dict[str, Any]):
    """The JSON of `aixq player`, with the additional key `notes`. Its `repr` is the command's tables."""

    text = ""
    """The tables."""

    def __repr__(self) -> str:
        return self.text.rstrip() + "".join(f"\nnote: {note['message']}" for note in self.get("notes", ()))


def _compute_partial(request: Request, index: _aixq.Index) -> str:
    return _aixq.PlayerReport(encode_request(request)).compute_partial(index)


def _collect_findings(request: Request, index: _aixq.Index, match_count: int) -> str:
    return _aixq.PlayerReport(encode_request(request)).collect_findings(index, match_count)


def build_report(games: ShardMapper, request: Request) -> PlayerReport:
    parsed = _aixq.PlayerReport(encode_request(request))
    report_json, text = parsed.merge_partials(list(games._map_shards(_compute_partial, request)))
    report = PlayerReport(json.loads(report_json))
    report["notes"] = find_notes(games, _collect_findings, request, report["results"]["games"])
    report.text = text
    return report
