"""Remote inputs and filters for `aixq.index`, against a mock server on the loopback interface."""

import json
import signal
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import aixq

GAMES = ['[White "Alice"]\n\n1. f3 e5 2. g4 Qh4# 0-1\n\n', '[White "Bob"]\n\n1. e4 e5 1/2-1/2\n\n']


class MockService(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        exported = [{"id": str(i), "createdAt": 1 + i, "status": "draw", "pgn": pgn} for i, pgn in enumerate(GAMES)]
        bodies = {
            "/games.pgn": "".join(GAMES),
            "/api/games/user/alice": "".join(json.dumps(game) + "\n" for game in exported),
        }
        body = bodies.get(self.path.split("?")[0])
        if self.path == "/limited.pgn":
            self.send_error(429)
            signal.raise_signal(signal.SIGINT)
        elif body is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body.encode())


@pytest.fixture
def server_url(monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), MockService) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("AIXQ_LICHESS_URL", url)
        monkeypatch.setenv("NO_PROXY", "*")
        monkeypatch.delenv("LICHESS_TOKEN", raising=False)
        yield url
        server.shutdown()


def test_account_is_downloaded_once(server_url: str, tmp_path: Path) -> None:
    assert aixq.index("lichess:Alice", tmp_path).games == 2
    assert aixq.index("lichess:Alice", tmp_path).games == 2
    with pytest.raises(aixq.Error, match="Lichess has no such user"):
        aixq.index("lichess:bob", tmp_path)


def test_filter_selects_the_games_of_a_url(server_url: str, tmp_path: Path) -> None:
    url = f"{server_url}/games.pgn"
    assert aixq.index(url, tmp_path, where="mate").games == 1
    with pytest.raises(aixq.Error, match=r'with the filter "mate".*replace=True'):
        aixq.index(url, tmp_path)
    with pytest.raises(aixq.QueryError, match="chekc"):
        aixq.index(url, tmp_path, where="chekc")
    assert aixq.index(url, tmp_path, replace=True).games == 2


def test_interrupt_ends_the_delay_after_a_rate_limit(server_url: str, tmp_path: Path) -> None:
    # A process that a shell starts in the background ignores SIGINT.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            aixq.index(f"{server_url}/limited.pgn", tmp_path)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
