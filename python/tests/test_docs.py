import csv
import itertools
import re
import shutil
import subprocess
import sys
from collections import defaultdict

import chess
import pytest
from conftest import ROOT, get_default_environment

import aixq

# Appended to the examples of docs/scale.md, which start a local Ray instance.
ASSERT_LOOPBACK_ONLY = """
import ipaddress, os, psutil
processes = [psutil.Process(), *psutil.Process().children(True)]
assert "http_proxy" not in os.environ
dashboards = [process for process in processes if any(arg.endswith("dashboard.py") for arg in process.cmdline())]
assert all(process.environ()["http_proxy"] == "http://" for process in dashboards)
connections = [connection for process in processes for connection in process.net_connections()]
addresses = {ipaddress.ip_address(connection.laddr.ip) for connection in connections}
assert addresses and all((getattr(ip, "ipv4_mapped", None) or ip).is_loopback for ip in addresses), addresses
"""


def extract_examples(page):
    examples = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    assert examples
    return "".join(examples)


def test_readme_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    aixq.index(ROOT / "sample/classics.pgn", "games.aixq")
    exec(extract_examples("README.md"), {})
    assert "1-0" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("page", "epilogue"), [("python.md", ""), ("scale.md", ASSERT_LOOPBACK_ONLY)], ids=["python", "scale"]
)
def test_documentation_examples_run(page, epilogue, aix_file, pgn_files, tmp_path):
    shutil.copy(aix_file, tmp_path / "games.parquet")
    for month, file in enumerate(pgn_files[:3], 1):
        shutil.copy(file, tmp_path / f"2024-{month:02}.pgn")
    environment = {**get_default_environment(), "HOME": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-c", extract_examples(f"docs/{page}") + epilogue], cwd=tmp_path, env=environment, check=True
    )


def test_cookbook_hands_rows_to_duckdb(games, reference_games, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(games.path, "games.aixq")
    variables = {}
    exec(extract_examples("docs/cookbook.md"), variables)
    joined, pivoted, regression = (variables[name].fetchall() for name in ("joined", "pivoted", "regression"))
    assert sorted(row[0] for row in joined) == ["Germany", "Latvia"]
    assert variables["pivoted"].columns == ["move", "blitz", "bullet"]
    assert {row[0] for row in pivoted} == {game.next().san() for game in reference_games}
    # The generated games have more blunders at low clock times.
    assert regression[0][0] < 0


def test_blunders_example_reports_expected_rates(aix_file, reference_games, tmp_path):
    command = [sys.executable, ROOT / "python/examples/blunders.py", aix_file]
    stdout = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert (tmp_path / "blunders.png").read_bytes().startswith(b"\x89PNG")

    expected = defaultdict(list)
    for game in reference_games:
        speed, initial_seconds = {"60+0": ("bullet", 60), "180+0": ("blitz", 180)}[game.headers["TimeControl"]]
        nodes = list(game.mainline())
        clocks = [initial_seconds, *(node.clock() for node in nodes)]
        for clock, (before, after) in zip(clocks, itertools.pairwise(nodes), strict=False):
            mover = chess.WHITE if before.ply() % 2 == 0 else chess.BLACK
            scores = [node.eval().pov(mover).score() for node in (before, after)]
            if abs(scores[0]) <= 500 and before.ply() > 1:
                expected[speed, int(clock) // 10 * 10].append(scores[0] - scores[1] >= 200)
    # Exclude the highest bucket of each speed, which contains the first moves, made before the clocks start.
    rows = [row for row in csv.DictReader(stdout.splitlines()) if int(row["left"]) < 60]
    assert len(rows) >= 10
    for row in rows:
        blunders = expected[row["speed"], int(row["left"])]
        assert (int(row["moves"]), float(row["rate"])) == (len(blunders), pytest.approx(sum(blunders) / len(blunders)))
