#!/usr/bin/env python3
"""Measures `aixq serve` on loopback with wrk: the explorer's rate, an overload, and what HTTP adds to a search."""

import argparse
import http.client
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

WRK_SCRIPT = """
local paths, index = {}, 0
init = function(args) for line in io.lines(args[1]) do paths[#paths + 1] = wrk.format(nil, line) end end
request = function() index = index % #paths + 1; return paths[index] end
"""
FAST_QUERIES = ['line "1. e4 c5 2. Nf3 d6 3. d4 cxd4 4. Nxd4 Nf6 5. Nc3 a6"', "material KRBvKR", "greek_gift"]


class Server:
    def __init__(self, aixq: str, index: str) -> None:
        command = [aixq, "serve", index, "--listen", "127.0.0.1:0", "--cache-size", "0"]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert self.process.stderr
        self.address = next(line for line in self.process.stderr if "http://" in line).split("http://")[1].strip()
        self.connection = http.client.HTTPConnection(self.address)

    def get(self, path: str) -> tuple[bytes, float, float]:
        """Returns the response body, the round-trip time and the server's own time, both in milliseconds."""
        started = time.perf_counter()
        self.connection.request("GET", path)
        response = self.connection.getresponse()
        body = response.read()
        elapsed_ms = (time.perf_counter() - started) * 1e3
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status} {body!r}")
        return body, elapsed_ms, float(response.headers["server-timing"].split("dur=")[1])

    def start_wrk(self, paths: list[str], connections: int, seconds: int, directory: Path) -> subprocess.Popen[bytes]:
        (directory / "cycle.lua").write_text(WRK_SCRIPT)
        (directory / "paths").write_text("\n".join(paths))
        flags = ["-t1", f"-c{connections}", f"-d{seconds}s", "--latency", "--timeout=30s", "-s", "cycle.lua"]
        return subprocess.Popen(["wrk", *flags, f"http://{self.address}", "--", "paths"], cwd=directory)

    def get_memory_usage(self) -> str:
        """Returns the resident memory, without the pages of the index."""
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(f"{int(line.split()[1]) >> 10} MiB" for line in lines if line.startswith("RssAnon"))


def sample_positions(server: Server) -> list[str]:
    """Returns the first 30 positions of 1,000 random games, as often as they occur there, shuffled."""
    generator = random.Random(1)
    game_count = json.loads(server.get("/api/info")[0])["games"]
    games = (json.loads(server.get(f"/api/games/{generator.randrange(game_count)}")[0]) for _ in range(1000))
    fens = [move["fen"] for game in games for move in game["moves"][:30]]
    generator.shuffle(fens)
    return fens


def measure_explorer(server: Server, seconds: int, directory: Path) -> None:
    fens = sample_positions(server)
    print(f"{len(set(fens))} different positions", flush=True)
    server.start_wrk(["/masters?" + urlencode({"fen": fen}) for fen in fens], 16, seconds, directory).wait()


def measure_overload(server: Server, seconds: int, directory: Path) -> None:
    slow_paths = ["/api/count?" + urlencode({"q": f"times(count(pinned) >= 2) > {n}"}) for n in range(1000)]
    print(f"a slow search alone: {server.get(slow_paths[0])[1]:.0f} ms; memory {server.get_memory_usage()}", flush=True)
    load_generator = server.start_wrk(slow_paths, 100, seconds, directory)
    for second in range(seconds + 2):
        latencies = []
        deadline = time.monotonic() + 1
        while time.monotonic() < deadline:
            latencies.append(server.get("/masters?play=e2e4")[1])
            time.sleep(0.02)
        summary = f"median {statistics.median(latencies):.1f} ms, max {max(latencies):.1f} ms"
        print(f"{second + 1:2} s: memory {server.get_memory_usage()}; the explorer meanwhile: {summary}", flush=True)
    load_generator.wait()
    print(f"a slow search afterwards: {server.get(slow_paths[0])[1]:.0f} ms")


def measure_overhead(server: Server, _seconds: int, _directory: Path) -> None:
    for query in FAST_QUERIES:
        timings = [server.get("/api/search?" + urlencode({"q": query}))[1:] for _ in range(300)]
        engine_ms = statistics.median(server_ms for _, server_ms in timings)
        overhead_ms = statistics.median(total_ms - server_ms for total_ms, server_ms in timings)
        print(f"engine {engine_ms:.3f} ms, HTTP and this client {overhead_ms:.3f} ms: {query}")


def main() -> None:
    benchmarks = {"explorer": measure_explorer, "overload": measure_overload, "overhead": measure_overhead}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aixq", help="the binary")
    parser.add_argument("index")
    parser.add_argument("run", choices=benchmarks)
    parser.add_argument("--seconds", type=int, default=10)
    options = parser.parse_args()
    server = Server(options.aixq, options.index)
    try:
        with tempfile.TemporaryDirectory() as directory:
            benchmarks[options.run](server, options.seconds, Path(directory))
    finally:
        server.process.terminate()


if __name__ == "__main__":
    main()
