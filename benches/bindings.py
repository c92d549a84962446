#!/usr/bin/env python3
"""Time the Python package on an index: the latency of a call, and the throughput of rows into Arrow.

A time is the median of several runs with a warm cache. Batches are discarded as they arrive.
"""

import argparse
import statistics
import timeit
from collections.abc import Callable
from functools import partial

import pyarrow

import aixq

COUNT_QUERIES = ['line "1. e4 c5 2. Nf3 d6 3. d4"', "material KRPvKR", "white plays Bxh7+"]
COLUMNS = {
    "game, ply": ["game", "ply"],
    "game, ply, 4 numbers": ["game", "ply", "white_rating", "black_rating", "time_initial", "ply_count"],
    "4 texts": ["white", "black", "event", "eco"],
    "fen": ["fen"],
    "movedata": ["movedata"],
    "all default columns": list(aixq.COLUMNS),
}


def measure_seconds(job: Callable[[], object], run_count: int) -> float:
    job()
    return statistics.median(timeit.repeat(job, number=1, repeat=run_count))


def consume_batches(hits: aixq.Hits) -> int:
    return sum(len(batch) for batch in pyarrow.RecordBatchReader.from_stream(hits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    games = aixq.open(args.index, threads=args.threads, cache_size=0)

    for query in COUNT_QUERIES:
        print(f"{measure_seconds(partial(games.count, query), 200) * 1e3:8.3f} ms to count {query}")
    for row_label, query, each in [("each game's end", "end", False), ("each moment", "true", True)]:
        print(f"A row for {row_label}:")
        for name, columns in COLUMNS.items():
            hits = games.search(query, each=each, columns=columns, limit=1_000_000)
            rows_per_second = len(hits) / measure_seconds(partial(consume_batches, hits), 3)
            print(f"{rows_per_second / 1e6:8.1f} million rows a second: {name}")


if __name__ == "__main__":
    main()
