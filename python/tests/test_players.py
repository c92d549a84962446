"""Searches with a chosen player, and with a tablebase."""

import pickle

import pytest

import aixq


def test_previous_outcome_follows_the_dates(games, reference_games):
    expected = {}
    previous_outcome = None
    for game_id, game in sorted(enumerate(reference_games), key=lambda item: item[1].headers["Date"]):
        is_player = [game.headers[side].startswith(("Lasker", "Réti")) for side in ["White", "Black"]]
        if any(is_player):
            results = ["1-0", "1/2-1/2", "0-1"][:: 1 if is_player[0] else -1]
            outcome = ["win", "draw", "loss"][results.index(game.headers["Result"])]
            expected[game_id] = outcome, previous_outcome
            previous_outcome = outcome
    hits = games.search("true", player=["Lasker", "Reti"], show=["outcome", "previous_outcome"])
    assert {hit.game: (hit.outcome, hit.previous_outcome) for hit in hits} == expected
    win_count = sum(outcome == "win" for outcome, _ in expected.values())
    assert games.count('outcome = "win"', player=("Lasker", "Reti")) == win_count
    with pytest.raises(aixq.QueryError, match="`my_move` is relative to a player"):
        games.search("my_move")


def test_tablebase_survives_pickling(syzygy_directory, tmp_path):
    path = tmp_path / "ending.pgn"
    path.write_text('[FEN "q3k3/8/8/8/8/8/8/4K3 b - - 0 1"]\n\n1... Qa2 2. Kd1 Qd2+ 3. Kxd2 *\n')
    games = pickle.loads(pickle.dumps(aixq.open(path, syzygy=syzygy_directory)))
    assert [hit.wdl for hit in games.search("true", each=True, show="wdl")] == [-1, -1, -1, 0, 0]
    assert games.count("wdl = -1 next wdl = 0") == 1
    with pytest.raises(aixq.QueryError, match="name their directory with `syzygy`"):
        aixq.open(path).count("wdl = 1")
    with pytest.raises(aixq.Error, match="absent"):
        aixq.open(path, syzygy=tmp_path / "absent")
