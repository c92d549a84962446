#!/usr/bin/env python3
"""Time aixq beside Scoutfish, and optionally Scid and DuckDB with Aix, on the same games.

Every program gets a warm cache and two threads. `scoutfish make` and Scid have only one,
and so has aixq beside Scid. The runs are interleaved, and a time is the median of several.

  aixq       a fresh process for each query, timed by its --timing line
  Scoutfish  a fresh process for each query, timed by the "processing time" it reports
  Scid       the second of two equal searches of an open database, without its cache
  DuckDB     one connection, timed by the wall time of a scoutfish_query count

A query file is TOML. Each [[query]] has a `name`, perhaps the expected number of
`games`, and either `json` (Scoutfish's language) or `text` (aixq's) with its `class`.
A `text` query with `scid_fen` or `scid_header` is compared with that search in Scid.
Any other, and without --scid every one, is compared with Scoutfish's time for one
sub-fen query. The class `clocks` runs on the games of --clocks, compared per ply.

The exit status is 1 if aixq gives a count other than `games`.
"""

import argparse
import json
import sys
import tempfile
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from commands import CommandBenchmark
from measurement import BuildResult, print_table, run_interleaved
from programs import THREAD_COUNT, Aixq, DuckDb, Scid, Scoutfish, SearchResult

COUNT, IDS, SCOUTFISH, SCID, DUCKDB = "aixq count", "aixq ids", "Scoutfish", "Scid", "DuckDB"
RATIOS = ((SCOUTFISH, COUNT), (SCOUTFISH, IDS), (SCID, COUNT), (SCID, IDS), (DUCKDB, COUNT))


@dataclass(frozen=True)
class Query:
    file_name: str
    name: str
    expected_count: int | None
    text: str
    query_class: str | None  # None for Scoutfish's language.
    scid_search: tuple[str, ...] = ()


@dataclass(frozen=True)
class Comparison:
    query: Query
    searches: dict[str, SearchResult]

    def get_speedup(self, peer: str, mode: str) -> float:
        return self.searches[peer].ms / self.searches[mode].ms

    def has_wrong_count(self, program: str) -> bool:
        counts = {self.searches[program].game_count, self.query.expected_count} - {None}
        return len(counts) > 1


def compare_builds(aixq: Aixq, scoutfish: Scoutfish, scid: Scid | None, run_count: int) -> dict[str, BuildResult]:
    jobs = {"aixq index": aixq.build_index, "scoutfish make": scoutfish.build_index}
    builds_by_name = run_interleaved(jobs, run_count)
    if scid:
        builds_by_name["sc_base import"] = [scid.build_index()]
    return {
        name: BuildResult(
            median(build.ms for build in builds),
            max(build.peak_bytes for build in builds),
            builds[-1].size_bytes,
        )
        for name, builds in builds_by_name.items()
    }


def summarize_runs(query: Query, searches: Sequence[SearchResult]) -> SearchResult:
    """Returns the median time, with the first unexpected count if any run had one."""
    wrong_counts = (search.game_count for search in searches if search.game_count != query.expected_count)
    return SearchResult(median(search.ms for search in searches), next(wrong_counts, query.expected_count))


def compare_searches(
    query: Query, aixq: Aixq, peer_jobs: Mapping[str, Callable[[], SearchResult]], run_count: int
) -> Comparison:
    print(f"timing {query.name}", file=sys.stderr)
    jobs: dict[str, Callable[[], SearchResult]] = {
        COUNT: partial(aixq.count_games, query.text),
        IDS: partial(aixq.list_ids, query.text),
        **peer_jobs,
    }
    results = run_interleaved(jobs, run_count).items()
    return Comparison(query, {name: summarize_runs(query, searches) for name, searches in results})


def compare_class(
    queries: Sequence[Query], aixq: Aixq, scoutfish: Scoutfish, ply_ratio: float, run_count: int
) -> list[Comparison]:
    """`ply_ratio` is the ply count of aixq's games divided by that of Scoutfish's."""
    print(f"timing {queries[0].query_class}", file=sys.stderr)
    jobs: dict[str, Callable[[], SearchResult]] = {SCOUTFISH: scoutfish.run_reference_query}
    for query in queries:
        jobs[f"{COUNT} {query.name}"] = partial(aixq.count_games, query.text)
        jobs[f"{IDS} {query.name}"] = partial(aixq.list_ids, query.text)
    results = run_interleaved(jobs, run_count)
    peer = {SCOUTFISH: SearchResult(ply_ratio * median(search.ms for search in results[SCOUTFISH]))}
    return [
        Comparison(
            query,
            {mode: summarize_runs(query, results[f"{mode} {query.name}"]) for mode in (COUNT, IDS)} | peer,
        )
        for query in queries
    ]


def draw_chart(comparisons: Sequence[Comparison], path: Path) -> None:
    from matplotlib import pyplot, ticker

    pyplot.rcParams["svg.fonttype"] = "none"
    chart, axes = pyplot.subplots(figsize=(8, 5), layout="constrained")
    names = [comparison.query.name for comparison in comparisons]
    for program, marker in zip(comparisons[0].searches, "o+sD", strict=False):
        times = [comparison.searches[program].ms for comparison in comparisons]
        axes.scatter(times, names, label=program, marker=marker, zorder=2)
    axes.set(xscale="log", xlabel="milliseconds, on a logarithmic scale")
    axes.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axes.invert_yaxis()
    axes.grid(color="0.9")
    chart.legend(loc="outside upper center", ncols=4, frameon=False)
    chart.savefig(path, metadata={"Date": None})


def print_builds(builds: Mapping[str, BuildResult], game_count: int) -> None:
    print("## Building\n")
    peer = builds["scoutfish make"]
    print_table(
        ["Command", "Wall ms", "Scoutfish / this", "Peak MiB", "Bytes a game"],
        (
            [
                f"`{name}`",
                f"{build.ms:,.0f}",
                f"{peer.ms / build.ms:.2f}",
                f"{build.peak_bytes / 2**20:,.0f}",
                f"{build.size_bytes / game_count:,.0f}",
            ]
            for name, build in builds.items()
        ),
    )


def print_searches(title: str, comparisons: Sequence[Comparison]) -> None:
    if not comparisons:
        return
    programs = list(comparisons[0].searches)
    ratios = {f"{peer} / {mode}": (peer, mode) for peer, mode in RATIOS if peer in programs}

    def format_time(comparison: Comparison, program: str) -> str:
        search = comparison.searches[program]
        mark = f"(counts {search.game_count:,}) " if comparison.has_wrong_count(program) else ""
        return f"{mark}{search.ms:,.{2 if search.ms < 100 else 0}f}"

    def format_row(comparison: Comparison) -> list[str]:
        return [
            comparison.query.name,
            f"{comparison.searches[COUNT].game_count:,}",
            *(format_time(comparison, program) for program in programs),
            *(f"{comparison.get_speedup(*pair):,.1f}" for pair in ratios.values()),
        ]

    def format_summary(label: str) -> list[str]:
        speedups = [(comparison.get_speedup(*ratios[label]), comparison.query.name) for comparison in comparisons]
        worst, name = min(speedups)
        mean = geometric_mean(ratio for ratio, _ in speedups)
        return [label, f"{mean:,.1f}", f"{worst:,.1f}", name]

    print(f"## {title}\n")
    header = ["Query", "Games", *(f"{program} ms" for program in programs), *ratios]
    print_table(header, map(format_row, comparisons))
    header = ["Ratio", "Geometric mean", "Worst", "Worst query"]
    print_table(header, map(format_summary, ratios))


def parse_query(file_name: str, entry: Mapping[str, Any]) -> Query:
    if "json" in entry:
        return Query(file_name, entry["name"], entry.get("games"), entry["json"], None)
    query = Query(file_name, entry["name"], entry.get("games"), entry["text"], entry["class"])
    if "scid_fen" in entry:
        return replace(query, scid_search=("board", entry["scid_fen"]))
    if "scid_header" in entry:
        return replace(query, scid_search=("header", *entry["scid_header"]))
    return query


def read_queries(path: Path) -> list[Query]:
    try:
        return [parse_query(path.name, entry) for entry in tomllib.loads(path.read_text(encoding="utf-8"))["query"]]
    except tomllib.TOMLDecodeError as error:
        sys.exit(f"{path}: {error}")
    except KeyError:
        sys.exit(f"{path}: expected [[query]] with name, and json or text and class")


def parse_existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"no such file: {text}")
    return Path(text).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_argument = parser.add_argument
    add_input = partial(add_argument, type=parse_existing_file, required=True, metavar="FILE")
    add_input("--aixq", help="the aixq binary")
    add_input("--scoutfish", help="the Scoutfish binary")
    add_input("--parquet", help="the games, as an Aix file")
    add_input("--queries", nargs="+", help="the query files")
    add_optional_input = partial(add_argument, type=parse_existing_file, metavar="FILE")
    add_optional_input("--scid", help="Scid's tkscid binary")
    add_optional_input("--extension", help="Aix's aixchess.duckdb_extension, for DuckDB")
    add_optional_input("--clocks", help="games with clocks and evaluations, as an Aix file")
    add_optional_input("--pgn-to-aix", help="Aix's converter")
    add_optional_input("--pgn-extract", help="the pgn-extract binary")
    add_optional_input("--commands", help="also time the other commands, and `book` on these games")
    add_argument("--chart", type=Path, metavar="FILE", help="also draw the times (matplotlib)")
    add_argument("--work", type=Path, required=True, metavar="DIR", help="caches the games as PGN")
    add_argument("--runs", type=int, default=5, metavar="N", help="timed runs (default: 5)")
    add_argument("--json", type=Path, metavar="FILE", help="also save the results here")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    queries = [query for file in args.queries for query in read_queries(file)]
    duck_db = DuckDb(args.extension, args.parquet) if args.extension else None
    args.work.mkdir(parents=True, exist_ok=True)
    pgn = args.work.absolute() / f"{args.parquet.stem.replace(' ', '_')}.pgn"

    with tempfile.TemporaryDirectory(dir=pgn.parent) as directory_name:
        temporary_directory = Path(directory_name)
        aixq = Aixq(args.aixq, args.parquet, temporary_directory / "games.aixq")
        scoutfish = Scoutfish(args.scoutfish, pgn)
        scid = Scid(args.scid, pgn, temporary_directory / "scid") if args.scid else None
        if not pgn.exists():
            print(f"writing {pgn}", file=sys.stderr)
            aixq.write_peer_pgn(pgn)

        print("timing the builds", file=sys.stderr)
        builds = compare_builds(aixq, scoutfish, scid, args.runs)
        game_count = aixq.get_game_count()
        print(
            f"{args.parquet.name}: {game_count:,} games, {THREAD_COUNT} threads, warm cache, "
            f"median of {args.runs}{f', DuckDB {duck_db.version}' if duck_db else ''}.\n"
        )
        print_builds(builds, game_count)

        results = []
        for query in (query for query in queries if query.query_class is None):
            peer_jobs = {SCOUTFISH: partial(scoutfish.count_games, query.text)}
            if duck_db:
                peer_jobs[DUCKDB] = partial(duck_db.count_games, query.text)
            results.append(compare_searches(query, aixq, peer_jobs, args.runs))
        print_searches("Scoutfish's queries", results)
        if args.chart and results:
            draw_chart(results, args.chart)

        if scid:
            serial_aixq = replace(aixq, thread_count=1)
            scid_results = [
                compare_searches(query, serial_aixq, {SCID: partial(scid.count_games, query.scid_search)}, args.runs)
                for query in queries
                if query.scid_search
            ]
            print_searches("Scid's searches, on one thread", scid_results)
            results += scid_results
            queries = [query for query in queries if not query.scid_search]

        groups = dict.fromkeys((query.file_name, query.query_class) for query in queries if query.query_class)
        for file_name, query_class in groups:
            class_aixq = aixq
            if query_class == "clocks":
                if args.clocks is None:
                    continue
                class_aixq = replace(aixq, source=args.clocks, index=temporary_directory / "clocks.aixq")
                class_aixq.build_index()
            class_queries = [
                query for query in queries if (query.file_name, query.query_class) == (file_name, query_class)
            ]
            ply_ratio = class_aixq.get_ply_count() / aixq.get_ply_count()
            class_results = compare_class(class_queries, class_aixq, scoutfish, ply_ratio, args.runs)
            print_searches(f"{query_class} in {file_name}, against one sub-fen query in Scoutfish", class_results)
            results += class_results

        if args.commands:
            peers = (scoutfish, duck_db, args.pgn_to_aix, args.pgn_extract)
            CommandBenchmark(aixq, *peers, args.commands, temporary_directory, args.runs).print_results()

    if args.json:
        report = {
            "games": game_count,
            "threads": THREAD_COUNT,
            "runs": args.runs,
            "builds": builds,
            "queries": results,
        }
        args.json.write_text(json.dumps(report, default=asdict, indent=2) + "\n")
    if wrong_names := [result.query.name for result in results if result.has_wrong_count(COUNT)]:
        sys.exit(f"aixq's count differs from `games` for: {', '.join(wrong_names)}")


if __name__ == "__main__":
    main()
