import json

import pyarrow.parquet
import pytest
from conftest import run_cli

import aixq

ANNOTATED_PGN = """[White "A"] [TimeControl "60+0"]

{Intro} 1. e4 $1 {[%clk 0:00:59.9]} (1. d4 {Solid} d5 (1... Nf6)) 1... e5 {[%clk 0:00:58.25] Symmetry}
2. Nf3 {[%clk 0:00:57.4]} Nc6 3. Bb5 {[%clk 0:00:50]} a6 {[%clk 0:00:40]} *
"""


@pytest.fixture(params=["indexed", "unindexed"])
def annotated_games(request, tmp_path):
    file = tmp_path / "games.pgn"
    file.write_text(ANNOTATED_PGN)
    return aixq.index(file, tmp_path / "index") if request.param == "indexed" else aixq.open(file)


def test_hits_have_comments_nags_and_variations(annotated_games):
    hits = annotated_games.search("true")
    game = hits[0].to_game()
    main_move, alternative = game.variations
    assert "{Intro}" in hits[0].pgn.replace("{ ", "{").replace(" }", "}")
    assert main_move.nags == {1}
    assert [reply.san() for reply in alternative.variations] == ["d5", "Nf6"]
    assert all(text in hits[0].pgn for text in ["Solid", "Symmetry"])
    assert hits.select("pgn").to_arrow()["pgn"].to_pylist() == [hits[0].pgn]


def test_clocks_keep_their_fractions(annotated_games):
    hits = annotated_games.search("move", each=True, columns=["clock", "spent"])
    assert [node.clock() for node in hits[0].to_game().mainline()] == [59.9, 58.25, 57.4, None, 50, 40]
    rows = hits.to_arrow().to_pylist()
    assert rows[2] == {"clock": 59.9, "spent": 2.5}
    flags = ["--each", "--show", "clock", "--show", "spent", "--format", "jsonl"]
    lines = run_cli("search", annotated_games.path, "move", *flags, check=True).stdout.splitlines()
    assert rows == [{name: row[name] for name in hits.columns} for row in map(json.loads, lines)]


def test_clock_lists_equal_those_of_an_aix_file(annotated_games, tmp_path):
    columns = ["clocks_white", "clocks_black"]
    run_cli("search", annotated_games.path, "true", "-o", tmp_path / "games.parquet", check=True)
    expected = pyarrow.parquet.read_table(tmp_path / "games.parquet", columns=columns).to_pylist()
    assert expected == [{"clocks_white": [59, 57, 50], "clocks_black": [58, 58, 40]}]
    assert annotated_games.search("true", columns=columns).to_arrow().to_pylist() == expected


def test_truncated_game_is_reported_and_exported_whole(tmp_path):
    file = tmp_path / "games.pgn"
    file.write_text('[White "A"]\n\n1. e4 e5 2. Ke3 Nc6 *\n')
    with pytest.raises(aixq.Error, match=r"games\.pgn, line 3"):
        aixq.index(file, tmp_path / "index", strict=True)
    with pytest.warns(aixq.SkippedGamesWarning, match=r"games\.pgn, line 3.*truncated"):
        games = aixq.index(file, tmp_path / "index")
    (hit,) = games.search("true")
    assert (hit.ply_count, games.summary["skipped"]) == (2, 0)
    assert "2. Ke3 Nc6" in hit.pgn
    with pytest.warns(aixq.SkippedGamesWarning, match="truncated"):
        assert aixq.open(file).count("true") == 1


def test_variations_are_searched_on_request(annotated_games):
    assert annotated_games.count("black plays Nf6") == 0
    assert annotated_games.count("black plays Nf6", variations=True) == 1
    [hit] = annotated_games.search("black plays Nf6", variations=True)
    assert (hit.ply, hit.move) == (1, "Nf6")
    assert "d4" in hit.variation
