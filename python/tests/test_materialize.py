"""Materialized queries and the size of the result cache."""

import pathlib

import pytest

import aixq

CLASSICS = pathlib.Path(__file__).parents[2] / "sample/classics.pgn"


def test_materialized_query_is_listed_and_keeps_its_answer(tmp_path):
    path = tmp_path / "games.aixq"
    expected = aixq.index(CLASSICS, path).count("pin", each=True)
    games = aixq.materialize(path, "pin")
    assert [(entry["query"], entry["current"]) for entry in games.info()["materialized"]] == [("pin", True)]
    assert games.count("pin", each=True) == aixq.open(path, cache_size=0).count("pin", each=True) == expected > 0
    assert aixq.materialize(path, "pin", drop=True).info()["materialized"] == []
    with pytest.raises(aixq.QueryError, match="pinn"):
        aixq.materialize(path, "pinn")
