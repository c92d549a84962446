import pickle

import pytest
from conftest import run_cli

import aixq


def test_reindexing_appends_only_new_games(pgn_files, tmp_path):
    initial_index = aixq.index(pgn_files[0], tmp_path)
    extended_index = aixq.index(pgn_files[0].parent, tmp_path)
    assert (initial_index.games, extended_index.games, extended_index.summary["added"]) == (90, 300, 210)
    assert initial_index.count("true") == 90
    assert aixq.index(pgn_files, tmp_path).summary["added"] == 0
    assert [source["games"] for source in extended_index.info()["sources"]] == [90, 10, 120, 80]
    assert pickle.loads(pickle.dumps(extended_index)).count("true") == 300


def test_changed_file_requires_replace(tmp_path):
    file = tmp_path / "games.pgn"
    index_directory = tmp_path / "index"
    file.write_text("1. e4 e5 *\n")
    aixq.index(file, index_directory)
    file.write_text("1. d4 d5 *\n")
    with pytest.raises(aixq.Error, match=r"has changed.*`replace=True`"):
        aixq.index(file, index_directory)
    assert [hit.move for hit in aixq.index(file, index_directory, replace=True).search("start")] == ["d4"]


def test_invalid_game_warns_or_raises_if_strict(tmp_path):
    file = tmp_path / "games.pgn"
    file.write_text('[White "A"]\n\n1. e4 e5 *\n\n[Variant "Atomic"]\n\n1. e4 *\n')
    with pytest.raises(aixq.Error, match=r"games\.pgn, line"):
        aixq.index(file, tmp_path / "index", strict=True)
    with pytest.warns(aixq.SkippedGamesWarning, match=r"games\.pgn, line"):
        assert aixq.index(file, tmp_path / "index").summary["skipped"] == 1
    with pytest.warns(aixq.SkippedGamesWarning):
        assert aixq.open(file).count("true") == 1
    with pytest.warns(aixq.SkippedGamesWarning):
        assert aixq.open(file).search("true").to_arrow().num_rows == 1


def test_truncated_game_warns_and_is_kept(tmp_path):
    file = tmp_path / "games.pgn"
    file.write_text("1. e4 e5 2. Ke3 *\n")
    with pytest.warns(aixq.SkippedGamesWarning, match=r"Ke3.*truncated"):
        assert aixq.index(file, tmp_path / "index").count("ply_count = 2") == 1


def test_opening_a_missing_index_raises(tmp_path):
    with pytest.raises(aixq.Error, match=r"no index at .*nowhere"):
        aixq.open(tmp_path / "nowhere")


def test_invalid_options_raise_query_error(pgn_files, tmp_path):
    for options in [{"threads": 0}, {"memory": 1}, {"memory": -1}, {"replace": True, "keep_both": True}]:
        with pytest.raises(aixq.QueryError, match=f"`{next(iter(options))}`"):
            aixq.index(pgn_files, tmp_path, **options)
    with pytest.raises(aixq.QueryError, match="`threads`"):
        aixq.open(pgn_files[0], threads=-1)


def test_cli_output_and_exit_status(games):
    assert run_cli("search", games.path, "check", "--count").stdout == f"{games.count('check')}\n"
    assert run_cli("search", games.path, "chek").returncode == 2
    assert run_cli("--version").stdout == f"aixq {aixq.__version__}\n"
