#!/usr/bin/env python3
"""Time aixq on Aix files of several sizes: the build, and each query warm, from disk, and to its first 20 rows.

Each count is listed with its memory-bandwidth bound: the time that two threads take to read the moves of the replayed
games at the throughput at which they read the whole index from the page cache. Evicting the index needs Linux.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import numpy
from compare import parse_existing_file, read_queries
from measurement import extract_match, measure_wall_ms, print_table, run_command, run_interleaved
from programs import THREAD_COUNT, Aixq

PLY_BYTES = 2
# A middlegame with common material that no game reaches.
ABSENT_POSITION = 'fen "r1b2rk1/1pq2pbp/p2p1np1/4p3/P3P1P1/1NN2P1Q/1PP4P/1K1R1B1R b - -"'


def time_cold_run(aixq: Aixq, job: Callable[[], float]) -> float:
    for path in aixq.index.iterdir():
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return job()


def measure_read_throughput(aixq: Aixq) -> float:
    maps = [numpy.memmap(path, dtype=numpy.uint64, mode="r") for path in aixq.index.glob("*.segment")]
    chunks = [chunk for words in maps for chunk in numpy.array_split(words, THREAD_COUNT)]
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        ms = min(measure_wall_ms(lambda: list(pool.map(numpy.max, chunks))) for _ in range(5))
    return sum(chunk.nbytes for chunk in chunks) / ms


def get_plan_count(aixq: Aixq, query: str, label: str) -> int:
    plan = run_command(
        aixq.binary, "search", aixq.index, query, "--count", "--explain", stdout=subprocess.DEVNULL
    ).stderr
    return int(extract_match(rf"(\d+)  games {label}", plan))


def build_rare_position_query(aixq: Aixq) -> str:
    """Returns the query for the whole position at ply 40 of the first game that has one."""
    row = run_command(aixq.binary, "search", aixq.index, "ply = 40", "--limit", "1", "--format", "jsonl").stdout
    return f'fen "{json.loads(row)["fen"]}"'


def run_benchmark(aixq: Aixq, queries: dict[str, str], run_count: int) -> None:
    build = aixq.build_index()
    queries = {"absent position": ABSENT_POSITION, "rare position": build_rare_position_query(aixq)} | queries
    game_count = get_plan_count(aixq, "true", "in all")
    bytes_per_ms = measure_read_throughput(aixq)
    read_ms_per_game = aixq.get_ply_count() * PLY_BYTES / game_count / bytes_per_ms
    print(f"## {aixq.source.name}\n")
    print(f"{game_count:,} games, {aixq.get_ply_count():,} plies, {build.size_bytes / game_count:,.0f} bytes a game.")
    print(f"Built in {build.ms / 1000:,.1f} s and {build.peak_bytes / 2**20:,.0f} MiB.")
    print(f"The page cache reads at {bytes_per_ms / 1e6:.0f} GB a second.\n")

    count_jobs = {name: partial(aixq.time_command, "search", text, "--count") for name, text in queries.items()}
    count_jobs["statistics of every move"] = partial(aixq.time_command, "stats", "move", "--each", "--by", "to")
    count_jobs["explorer, rating filter"] = partial(aixq.time_command, "explore", "--where", "average_rating >= 2200")
    top_flags = ("--sort", "white_rating:desc", "--limit", "20")
    count_jobs["top 20 of 1. e4 c5"] = partial(aixq.time_command, "search", 'line "1. e4 c5"', *top_flags)
    replayed_counts = {name: get_plan_count(aixq, text, "replayed") for name, text in queries.items()}
    page_jobs = {name: partial(aixq.time_command, "search", text, "--limit", "20") for name, text in queries.items()}
    count_ms = {name: median(times) for name, times in run_interleaved(count_jobs, run_count).items()}
    page_ms = {name: median(times) for name, times in run_interleaved(page_jobs, run_count).items()}
    print_table(
        ["Query", "Replayed", "Only reading ms", "Count ms", "From disk ms", "First 20 rows ms"],
        (
            [
                name,
                f"{replayed_counts.get(name, game_count):,}",
                f"{replayed_counts.get(name, game_count) * read_ms_per_game:,.2f}",
                f"{count_ms[name]:,.2f}",
                f"{time_cold_run(aixq, count):,.0f}",
                f"{page_ms[name]:,.2f}" if name in page_ms else "",
            ]
            for name, count in count_jobs.items()
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aixq", type=parse_existing_file, help="the binary")
    parser.add_argument("parquet", type=parse_existing_file, nargs="+", help="the games")
    parser.add_argument("--queries", type=parse_existing_file, required=True, help="a query file, as compare.py takes")
    parser.add_argument("--work", type=Path, required=True, help="a directory on the disk to measure")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    queries = {query.name: query.text for query in read_queries(args.queries) if query.query_class != "clocks"}
    for parquet in args.parquet:
        with tempfile.TemporaryDirectory(dir=args.work.absolute()) as directory_name:
            run_benchmark(Aixq(args.aixq, parquet, Path(directory_name) / "games.aixq"), queries, args.runs)


if __name__ == "__main__":
    main()
