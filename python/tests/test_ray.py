"""Tests on a local two-node cluster. Each node has its own home directory, which simulates node-local storage."""

import json
import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import replace

import duckdb
import psutil
import pytest
import ray
import requests
from conftest import get_default_environment, run_cli
from ray.cluster_utils import Cluster

import aixq
import aixq.ray

SEARCH_OPTIONS = [
    {"query": "capture next check", "show": ["loss", "movedata"]},
    {"query": "true", "each": True},
    {"query": "capture", "each": True, "sample": 2, "skip": 170, "limit": 50},
    {"query": "check", "sort": ["white:desc", "black_rating"], "skip": 5, "limit": 60},
    {"query": "check", "each": True, "sort": "eval"},
    {"query": "check", "sort": "game:desc", "distinct": "eco"},
    {"query": "check", "distinct": "white_rating", "skip": 2},
    {"query": '{"captured": "Q", "skip": 20, "limit": 30}'},
    {"query": '{"captured": "Q", "skip": 20, "limit": 30}', "skip": 25, "limit": 10},
    {"query": 'white = "nobody"', "sort": "eco"},
    {"query": "check", "limit": 0},
    {
        "query": "my_move and check",
        "player": ["Lasker", "Reti"],
        "show": ["previous_outcome", "loss"],
        "sort": "streak",
    },
    {"query": "check", "each": True, "sort": "random(7)", "skip": 10, "limit": 30},
    {"query": "check", "show": "balance as lead", "sort": "lead:desc", "limit": 20},
]


@pytest.fixture(scope="module")
def home_directories(tmp_path_factory):
    return [tmp_path_factory.mktemp("home") for _ in range(2)]


@pytest.fixture(scope="module")
def cluster(home_directories):
    with pytest.MonkeyPatch.context() as patch:
        # Ray would otherwise store a different token in each home directory.
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        cluster = Cluster()
        for home in home_directories:
            patch.setenv("HOME", str(home))
            cluster.add_node(num_cpus=1, include_dashboard=False)
        ray.init(address=cluster.address)
        yield cluster
        ray.shutdown()
        cluster.shutdown()


@pytest.fixture(scope="module")
def shards(cluster, pgn_files):
    return aixq.ray.index(pgn_files, "~/shards")


def run_and_kill_reader(path, operation):
    return run_and_interrupt_reader(path, operation, lambda readers: [worker.kill() for worker in readers])


def run_and_interrupt_reader(path, operation, interrupt):
    """Calls `operation` with `path` replaced by a FIFO, restores the file, and calls `interrupt` with its readers."""
    backup = path.rename(path.with_name("backup"))
    pipe = path.with_name("pipe")
    os.mkfifo(pipe)
    os.link(pipe, path)
    # Opening a FIFO read-write never blocks, and makes the worker block in `read` with the FIFO open.
    with ThreadPoolExecutor(1) as executor, pipe.open("r+b", buffering=0):
        future = executor.submit(operation)
        try:
            while not (
                readers := [worker for worker in psutil.Process().children(True) if has_open_file(worker, pipe)]
            ):
                assert not wait([future], 0.1).done, f"no worker read the file: {future.result()}"
        finally:
            backup.replace(path)
            pipe.unlink()
        interrupt(readers)
        return future.result(300)


def has_open_file(process, path):
    with suppress(OSError):
        return any(path.samefile(entry) for entry in os.scandir(f"/proc/{process.pid}/fd"))


def test_shards_are_balanced_across_nodes(shards, home_directories, games):
    assert [len(list(home.glob("shards/*.aixq"))) for home in home_directories] == [2, 2]
    assert [(shard.first_game, len(shard.nodes)) for shard in shards.shards] == [(0, 1), (90, 1), (100, 1), (220, 1)]
    assert shards.games == games.games


@pytest.mark.parametrize("options", SEARCH_OPTIONS, ids=str)
def test_search_equals_single_index(options, shards, games):
    actual = shards.search(**options)
    expected = games.search(**options)
    assert actual.to_arrow() == expected.to_arrow()
    assert len(actual) == len(expected)
    assert list(actual[:20]) == list(expected[:20])


@pytest.mark.parametrize(
    ("command", "query", "options"),
    [
        ("search", '{"captured": "Q", "skip": 2, "limit": 3}', {"skip": 1}),
        ("search", "check", {"each": True, "sample": 2, "sort": "eco:desc", "distinct": "eco", "skip": 1, "limit": 5}),
        ("stats", "capture", {"each": True, "by": "piece", "avg": "ply", "min_count": 2, "limit": 3, "max_groups": 9}),
        ("explore", "1. Nf3", {"where": "white_rating > 1800", "top_games": 2, "recent_games": 1, "history": True}),
    ],
    ids=str,
)
def test_request_agrees_in_cli_python_and_ray(command, query, options, shards, games):
    flags = [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in options.items()]
    output_format = "json" if command == "explore" else "jsonl"
    stdout = run_cli(command, games.path, query, "--format", output_format, *flags, check=True).stdout
    expected = [json.loads(line) for line in stdout.splitlines()]
    assert expected
    if command == "explore":
        expected[0]["notes"] = []
    for collection in [games, shards]:
        result = getattr(collection, command)(query, **options)
        assert ([result] if command == "explore" else list(map(dict, result))) == expected


@pytest.mark.parametrize("query", ['player ~ "Mihail Tal"', 'white = "Lasker"', 'opening ~ "Sicilian"'])
def test_notes_agree_in_cli_python_and_ray(query, shards, games):
    (note,) = games.search(query).notes
    assert run_cli("search", games.path, query, "--count").stderr == f"note: {note['message']}\n"
    for collection in [games, shards]:
        assert collection.search(query).notes == collection.stats(query).notes == [note]
        assert collection.explore(where=query)["notes"] == [note]
        if note["kind"] != "spellings":
            with pytest.warns(aixq.NoteWarning) as warnings:
                assert collection.count(query) == 0
            assert [str(warning.message) for warning in warnings] == [note["message"]]


def test_player_report_agrees_in_cli_python_and_ray(shards, games):
    arguments = ["player", games.path, "Mihail", "Tal", "--as", "Réti", "--where", "check", "--lines", 4]
    expected = json.loads(run_cli(*arguments, "--format", "json", check=True).stdout)
    assert (len(expected["names"]), len(expected["white"]["lines"])) == (3, 4)
    assert expected["accuracy"]
    assert expected["clock"]
    output = run_cli(*arguments, check=True)
    for collection in [games, shards]:
        report = collection.player(["Mihail Tal", "Réti"], where="check", lines=4)
        assert repr(report) + "\n" == output.stdout + output.stderr
        assert [note["kind"] for note in report.pop("notes")] == ["spellings"]
        assert report == expected


@pytest.mark.usefixtures("shards")
def test_aliases_apply_to_all_shards(pgn_files, tmp_path):
    alias_file = tmp_path / "aliases.csv"
    alias_file.write_text("tal, m;Tal, Mihail\n")
    games = aixq.index(pgn_files[:2], tmp_path / "games.aixq")
    expected_count = games.count('white in ("Tal, Mihail", "tal, m")')
    games = aixq.alias(games.path, alias_file)
    assert games.aliases() == {"Tal, Mihail": ["tal, m"]}

    old_shards = aixq.ray.index(pgn_files[:1], tmp_path / "shards")
    aixq.ray.alias(tmp_path / "shards", alias_file)
    with pytest.raises(aixq.MissingShardError, match="has changed"):
        old_shards.count("true")
    shards = aixq.ray.index(pgn_files[:2], tmp_path / "shards")
    assert shards.count('white = "Tal, Mihail"') == expected_count
    assert list(shards.stats("true", by="player")) == list(games.stats("true", by="player"))

    aixq.alias(tmp_path / "shards" / f"{pgn_files[0].name}.aixq", None)
    with pytest.raises(aixq.Error, match="different alias tables"):
        aixq.ray.open(tmp_path / "shards")
    assert aixq.ray.alias(tmp_path / "shards", None).count('white = "Tal, Mihail"') < expected_count


def test_invalid_arguments_raise_query_error(shards, games, tmp_path):
    for collection in [games, shards]:
        with pytest.raises(aixq.QueryError, match="`sample` requires `each`"):
            collection.search("check", sample=2)
        with pytest.raises(aixq.QueryError, match="invalid `limit`"):
            collection.search("check", limit=-1)
        with pytest.raises(aixq.QueryError, match="invalid `player`"):
            collection.stats("check", player=1)
        with pytest.raises(aixq.QueryError, match="name the player with `player`"):
            collection.stats("check", by="opponent")
        with pytest.raises(aixq.QueryError, match="`max_moves` must be at least 1"):
            collection.book(tmp_path / "book.db", max_moves=0)
        with pytest.raises(aixq.Error, match="absent"):
            collection.book(tmp_path / "absent/book.db")


def test_count_stats_and_explore_equal_single_index(shards, games):
    for operation in [
        lambda games: games.count("check", each=True),
        lambda games: games.count('{"captured": "Q", "limit": 7}'),
        lambda games: list(games.stats("move", each=True, by="bucket(clock, 20)", avg="loss", rate="loss >= 2")),
        lambda games: list(games.stats("check", each=True, by="game", min_count=2, limit=25)),
        lambda games: list(games.stats("check", player="Tal", by="opponent")),
        lambda games: list(
            games.stats(
                "capture",
                each=True,
                by="piece as p",
                min=["eval", "date"],
                max="clock",
                median="loss",
                count_distinct=["player", "game", "fen"],
                show=["share", "expected_score"],
                having="median(loss) >= 0",
                sort="key",
                skip=1,
            )
        ),
        lambda games: list(games.stats("check", player="Tal", by=["previous_outcome", "streak"], avg="loss")),
        lambda games: games.count("streak >= 2", player="Tal"),
        lambda games: games.explore(history=True),
        lambda games: games.explore("1. Nf3", where="white_rating > 1800", top_games=9),
        lambda games: games.explore("1. Nf3 Nf6", player="Tal", color="black"),
        lambda games: games.count("position in book", each=True, positions={"book": "1. Nf3 Nf6 (1... Nh6) 2. Ng5"}),
    ]:
        assert operation(shards) == operation(games)
    hits = shards.search("check")  # noqa: F841
    assert duckdb.sql("select count(*) from hits").fetchall() == [(games.count("check"),)]


def test_tablebase_is_opened_by_each_task(shards, syzygy_directory):
    with pytest.raises(aixq.QueryError, match="`wdl` needs Syzygy tables"):
        shards.count("wdl = 1")
    assert aixq.ray.open(shards.folder, syzygy=syzygy_directory).count("not has(wdl)") == shards.games


def test_books_equal_single_index(shards, games, tmp_path):
    def write_book(games, name):
        summary = games.book(tmp_path / name, min_rating=1600, max_moves=4, min_games=3)
        if name.endswith(".bin"):
            return summary, (tmp_path / name).read_bytes()
        with closing(sqlite3.connect(tmp_path / name)) as database:
            return summary, list(database.iterdump())

    assert write_book(shards, "a.db") == write_book(games, "b.db")
    assert write_book(shards, "a.bin") == write_book(games, "b.bin")
    assert len(list(tmp_path.iterdir())) == 4


def test_query_error_is_raised_unwrapped(shards):
    with pytest.raises(aixq.QueryError, match=r"^unknown name `chek`"):
        shards.count("chek")
    with pytest.raises(aixq.QueryError, match=r"^there is no column `nope`"):
        shards.stats("check", sort="nope")


@pytest.mark.parametrize(
    "operation",
    [lambda games: list(games.stats("check", by="eco")), lambda games: games.search("check").to_arrow()],
    ids=["stats", "search"],
)
def test_killed_worker_does_not_change_the_result(operation, shards, games, home_directories):
    (manifest,) = [path for home in home_directories for path in home.glob("shards/2024-03.pgn.aixq/manifest*")]
    assert run_and_kill_reader(manifest, lambda: operation(shards)) == operation(games)


def test_killed_build_task_is_retried(cluster, pgn_files, games, tmp_path):
    files = [tmp_path / source.name for source in pgn_files]
    for source, file in zip(pgn_files, files, strict=True):
        shutil.copy(source, file)
    shards = run_and_kill_reader(files[2], lambda: aixq.ray.index(files, "~/killed"))
    assert shards.search("check").to_arrow() == games.search("check").to_arrow()


def test_failed_build_resumes(cluster, pgn_files, games, tmp_path):
    files = [tmp_path / source.name for source in pgn_files]
    for source, file in zip(pgn_files, files, strict=True):
        shutil.copy(source, file)
    shared_directory = tmp_path / "shared"
    files[3].write_text("no games")
    with pytest.raises(aixq.Error, match="2024-04"):
        aixq.ray.index(files, shared_directory)
    with pytest.raises(aixq.MissingShardError, match="2024-04"):
        aixq.ray.open(shared_directory)
    modification_times = {path: path.stat().st_mtime_ns for path in shared_directory.glob("2024-0[123]*/*")}
    shutil.copy(pgn_files[3], files[3])
    files[0].unlink()
    assert aixq.ray.index(files, shared_directory).explore() == games.explore()
    assert modification_times
    assert modification_times == {path: path.stat().st_mtime_ns for path in modification_times}

    shutil.copy(pgn_files[1], tmp_path / "copy.pgn")
    assert aixq.ray.index(tmp_path / "copy.pgn", shared_directory).games == 300
    aixq.ray.forget(files[0], shared_directory)
    assert aixq.ray.open(shared_directory).count("true") == 210


def test_build_reports_skipped_and_truncated_games(cluster, tmp_path):
    (tmp_path / "games.pgn").write_text('[White "A"]\n\n1. e4 e4 *\n\n[Variant "Atomic"]\n\n1. e4 *\n')
    with pytest.warns(aixq.SkippedGamesWarning, match=r"skipped .*Atomic.*\n.*truncated"):
        assert aixq.ray.index(tmp_path / "games.pgn", tmp_path / "shards").games == 1


def test_invalid_inputs_are_rejected_before_building(cluster, pgn_files, tmp_path):
    with pytest.raises(aixq.Error, match=r"can access .*absent\.pgn"):
        aixq.ray.index([pgn_files[0], tmp_path / "absent.pgn"], tmp_path / "shards")
    with pytest.raises(aixq.Error, match="same name"):
        aixq.ray.index([pgn_files[0], tmp_path / pgn_files[0].name], tmp_path / "shards")
    with pytest.raises(aixq.Error, match="no node has a shard manifest"):
        aixq.ray.open(tmp_path / "shards")


def test_missing_shard_raises(shards, home_directories):
    (shard,) = [path for home in home_directories for path in home.glob("shards/2024-02.pgn.aixq")]
    backup = shard.rename(shard.with_name("backup"))
    try:
        for operation in [lambda: shards.count("check"), lambda: list(shards.search("check")), shards.explore]:
            with pytest.raises(aixq.MissingShardError, match="2024-02"):
                operation()
        with pytest.raises(Exception, match="the shard of 2024-02"):
            shards.search("check").to_arrow()
    finally:
        backup.rename(shard)


@pytest.mark.parametrize("operation", ["count", "search"])
def test_task_of_a_lost_node_goes_to_the_replica(operation, cluster, home_directories, pgn_files, tmp_path):
    """The shard is on a new node, which is lost during the query, and on only one of the two other nodes."""
    directory = f"replicated-{operation}"
    expected = aixq.ray.index(pgn_files[0], f"~/{directory}").search("check").to_arrow()
    (source,) = [path for home in home_directories for path in home.glob(f"{directory}/*.aixq")]
    replica = shutil.copytree(source, tmp_path / directory / source.name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path))
        node = cluster.add_node(num_cpus=1)
    shards = aixq.ray.open(f"~/{directory}")
    (shard,) = shards.shards
    assert len(shard.nodes) == 2
    shards.shards = [replace(shard, nodes=tuple(sorted(shard.nodes, key=lambda node_id: node_id != node.node_id)))]
    result = run_and_interrupt_reader(
        replica / "manifest",
        lambda: shards.count("check") if operation == "count" else shards.search("check").to_arrow(),
        lambda _: cluster.remove_node(node),
    )
    assert result == (len(expected) if operation == "count" else expected)


def test_loopback_environment_blocks_http_before_connecting():
    with socket.create_server(("127.0.0.2", 0)) as server, pytest.raises(requests.exceptions.InvalidProxyURL):
        requests.get(f"http://127.0.0.2:{server.getsockname()[1]}", timeout=5)


def test_local_instance_is_refused_if_ray_is_already_imported(tmp_path):
    command = [sys.executable, "-c", "import ray, aixq.ray; aixq.ray.open('shards')"]
    process = subprocess.run(command, cwd=tmp_path, env=get_default_environment(), capture_output=True, text=True)
    assert "aixq.Error: Ray is imported but not initialized" in process.stderr


def test_node_failure_raises_unless_storage_is_shared(cluster, shards, pgn_files, games, tmp_path):
    """Must run last, because the removed node is not restarted."""
    shared_shards = aixq.ray.index(pgn_files, tmp_path)
    cluster.remove_node(next(iter(cluster.worker_nodes)))
    assert shared_shards.count("check") == games.count("check")
    with pytest.raises(aixq.MissingShardError):
        shards.count("check")
    with pytest.raises(aixq.MissingShardError):
        aixq.ray.open("~/shards")
