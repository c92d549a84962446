"""SIGINT handling. The queries would run for hours, so these tests pass only if cancellation works."""

import signal
import subprocess
import sys

import pytest

SCRIPT_TEMPLATE = """
import os, signal, sys, threading, time
import pyarrow
import aixq

def send_sigint():
    # This thread reaches `os.kill` only if the search has released the GIL.
    start_time = time.process_time()
    while time.process_time() < start_time + 0.5:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)

games = aixq.open(sys.argv[1])
unindexed = aixq.open(sys.argv[2])
slow_query = sys.stdin.read()
pyarrow.table(games.search("start"))
threading.Thread(target=send_sigint).start()
try:
    try:
        {}
    finally:
        time.sleep(0.01)
except KeyboardInterrupt:
    print(games.count("true"))
"""
SLOW_QUERY = " or ".join(
    f"any(x in empty, any(y in empty, count([x, y] attacked_by white) > ply + {n}))" for n in range(3, 3000)
)


@pytest.mark.parametrize(
    "statement",
    [
        "games.count(slow_query)",
        "unindexed.count(slow_query)",
        "games.stats(slow_query)",
        "games.explore(where=slow_query)",
        "games.book('book.db', where=slow_query)",
        "next(iter(games.search(slow_query)))",
        "pyarrow.table(games.search(slow_query))",
    ],
)
def test_sigint_cancels_a_query(statement, games, pgn_files, tmp_path):
    command = [sys.executable, "-c", SCRIPT_TEMPLATE.format(statement), games.path, pgn_files[0]]
    result = subprocess.run(command, input=SLOW_QUERY, capture_output=True, text=True, cwd=tmp_path, timeout=120)
    assert (result.stdout, result.stderr) == (f"{games.games}\n", "")
    assert not list(tmp_path.iterdir())


def test_sigint_terminates_the_cli(games):
    command = [sys.executable, "-m", "aixq", "search", games.path, "true", "--each", "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
