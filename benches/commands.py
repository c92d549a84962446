"""Times the commands other than a plain search, each against a baseline."""

import json
import os
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median

from measurement import measure_build, measure_wall_ms, print_table, run_command, run_interleaved
from programs import REFERENCE_QUERY, TAGS, THREAD_COUNT, Aixq, DuckDb, Scoutfish
from reference_book import build_book

Timer = Callable[[], float]

# A baseline that takes longer than this has little relative variance, and runs only once.
SINGLE_RUN_THRESHOLD_MS = 5000

TREE_POSITION_COUNT = 1000
SET_POSITION_COUNT = 10_000
FIRST_ROW = ("--limit", "1", "--format", "jsonl")

GAME_AGGREGATES = (
    ("--max", "white_rating"),
    ("--median", "white_rating"),
    ("--count-distinct", "player"),
    ("--show", "expected_score"),
)

THEMES = (
    *("fork", "pin", "skewer", "discovered_attack", "double_check", "deflection", "attraction", "trapped_piece"),
    *("x_ray", "interference", "back_rank_mate", "smothered_mate", "arabian_mate", "anastasia_mate", "hook_mate"),
    *("dovetail_mate", "double_bishop_mate"),
)

OPENING_LINES = {
    "the start": "",
    "move 3": "1. d4 Nf6 2. c4 e6 3. Nc3",
    "move 12": "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5 7. Bb3 d6"
    " 8. c3 O-O 9. h3 Na5 10. Bc2 c5 11. d4 Qc7 12. Nbd2",
}


@dataclass(frozen=True)
class BenchmarkGroup:
    """aixq commands that are compared with one baseline."""

    baseline_name: str
    baseline_timer: Timer
    aixq_timers: Mapping[str, Timer]


@dataclass(frozen=True)
class CommandBenchmark:
    aixq: Aixq
    scoutfish: Scoutfish
    duck_db: DuckDb | None
    pgn_to_aix: Path | None
    pgn_extract: Path | None
    book_source: Path
    temporary_directory: Path
    run_count: int

    def print_results(self) -> None:
        print("## Other commands\n")
        rows = []
        groups = [
            *self.build_query_groups(),
            self.build_preparation_group(),
            self.build_theme_group(),
            *self.build_stats_groups(),
            *self.build_book_groups(),
        ]
        for group in (*groups, *self.build_source_groups()):
            print(f"timing against {group.baseline_name}", file=sys.stderr)
            first_ms = group.baseline_timer()
            jobs = dict(group.aixq_timers) | ({"": group.baseline_timer} if first_ms < SINGLE_RUN_THRESHOLD_MS else {})
            medians = {name: median(times) for name, times in run_interleaved(jobs, self.run_count).items()}
            baseline_ms = medians.pop("", first_ms)
            rows += [
                [name, f"{ms:,.2f}", group.baseline_name, f"{baseline_ms:,.2f}", f"{baseline_ms / ms:,.1f}"]
                for name, ms in medians.items()
            ]
        print_table(["aixq", "ms", "Baseline", "ms", "Times faster"], rows)

    def build_query_groups(self) -> Iterator[BenchmarkGroup]:
        create_timer = partial(partial, self.aixq.time_command)
        heatmap_timer = create_timer("stats", "move from [Kk]", "--each", "--by", "to")
        if self.duck_db:
            yield BenchmarkGroup("DuckDB's heatmap", self.duck_db.time_king_heatmap, {"king heatmap": heatmap_timer})

        for query in ("true", "material KRP*vKRP* for 10"):
            keys = ("white", "move", "bucket(white_rating, 100)")
            stats_timers = {f"`stats --by {key}`": create_timer("stats", query, "--by", key) for key in keys}
            yield BenchmarkGroup(f"`{query}` counted", create_timer("search", query, "--count"), stats_timers)

        timers: dict[str, Timer] = {
            f"`explore` at {name}": create_timer("explore", line) for name, line in OPENING_LINES.items()
        }
        timers["`explore --where` at the start"] = create_timer("explore", "--where", "average_rating >= 2200")
        for extension in ("jsonl", "csv", "pgn", "parquet"):
            output = self.temporary_directory / f"all.{extension}"
            timers[f"every game as {extension}"] = create_timer("search", "true", "-o", output)
        unindexed = replace(self.aixq, index=self.aixq.source)
        timers["a search of the Parquet file"] = lambda: unindexed.count_games(REFERENCE_QUERY).ms
        if duck_db := self.duck_db:
            yield BenchmarkGroup("a DuckDB scan", lambda: duck_db.count_games(REFERENCE_QUERY).ms, timers)
        else:
            timers["king heatmap"] = heatmap_timer
            yield BenchmarkGroup("a Scoutfish scan", lambda: self.scoutfish.run_reference_query().ms, timers)

    def find_tree_flags(self, *filter_flags: str) -> list[str]:
        """Returns the flags of about the smallest tree with `TREE_POSITION_COUNT` positions, or of the whole tree."""
        min_games = self.aixq.get_game_count()
        while True:
            flags = ["--depth", "40", "--min-games", str(min_games), "--format", "jsonl", *filter_flags]
            lines = run_command(self.aixq.binary, "tree", self.aixq.index, *flags).stdout.splitlines()
            if sum(not json.loads(line)["transposition"] for line in lines) >= TREE_POSITION_COUNT or min_games <= 1:
                return flags
            min_games = int(min_games * 0.9)

    def build_preparation_group(self) -> BenchmarkGroup:
        create_timer = partial(partial, self.aixq.time_command)
        tree_name = f"`tree` of {TREE_POSITION_COUNT:,} positions"
        filtered_flags = self.find_tree_flags("--where", "average_rating >= 2200")
        timers: dict[str, Timer] = {
            tree_name: create_timer("tree", *self.find_tree_flags()),
            f"{tree_name} with `--where`": create_timer("tree", *filtered_flags),
        }
        most_games = run_command(
            self.aixq.binary, "stats", self.aixq.index, "true", "--by", "player", *FIRST_ROW
        ).stdout
        timers["`player`, for the most games"] = create_timer("player", json.loads(most_games)["player"])
        for name, query in {"opening positions": "ply in 6..24", "positions of any phase": "ply >= 6"}.items():
            path = self.temporary_directory / f"{name}.epd"
            sample_flags = ("--each", "--sample", "1", "--distinct", "fen", "--limit", str(SET_POSITION_COUNT))
            self.aixq.time_command("search", query, *sample_flags, "-o", path)
            timer = create_timer("search", "position in sample", "--positions", f"sample={path}", "--count")
            timers[f"a set of {SET_POSITION_COUNT:,} {name}"] = timer
        return BenchmarkGroup("a Scoutfish scan", lambda: self.scoutfish.run_reference_query().ms, timers)

    def build_theme_group(self) -> BenchmarkGroup:
        timers: dict[str, Timer] = {
            f"`{theme}`": partial(self.aixq.time_command, "search", theme, "--count") for theme in THEMES
        }
        materialized = replace(self.aixq, index=self.temporary_directory / "materialized.aixq")
        shutil.copytree(self.aixq.index, materialized.index, copy_function=os.link)
        run_command(self.aixq.binary, "materialize", materialized.index, "fork")
        timers["`fork`, materialized"] = partial(materialized.time_command, "search", "fork", "--count")
        return BenchmarkGroup("a Scoutfish scan", lambda: self.scoutfish.run_reference_query().ms, timers)

    def build_stats_groups(self) -> Iterator[BenchmarkGroup]:
        rates = [argument for ply in range(32) for argument in ("--rate", f"ply > {4 * ply}")]
        by_year = ("true", "--by", "year")
        each_move = ("move", "--each")
        commands = {
            **{f"`--by year {flag} {argument}`": (*by_year, flag, argument) for flag, argument in GAME_AGGREGATES},
            "`--by player`": ("true", "--by", "player", "--limit", "100"),
            **{
                f"`--each --by {key}`": (*each_move, "--by", key, "--min-count", "1000")
                for key in ("san", "pawns", "fen")
            },
            "`--each --by piece --median balance`": (*each_move, "--by", "piece", "--median", "balance"),
            "`--each --count-distinct pawns`": (*each_move, "--count-distinct", "pawns"),
            "`--each --by piece` with 32 rates": (*each_move, "--by", "piece", *rates),
        }
        timers: dict[str, Timer] = {
            f"`stats` {name}": partial(self.aixq.time_command, "stats", *arguments)
            for name, arguments in commands.items()
        }
        yield BenchmarkGroup("a Scoutfish scan", lambda: self.scoutfish.run_reference_query().ms, timers)

    def build_book_groups(self) -> Iterator[BenchmarkGroup]:
        pgn = self.temporary_directory / "book.pgn"
        aixq_book = self.temporary_directory / "aixq.db"
        reference_book = self.temporary_directory / "reference.db"
        aixq = replace(self.aixq, source=self.book_source, index=self.temporary_directory / "book.aixq")
        aixq.build_index()
        aixq.time_command("search", "true", "-o", pgn)

        def time_reference_book(min_rating: int) -> float:
            reference_book.unlink(missing_ok=True)
            return measure_wall_ms(lambda: build_book(pgn, sqlite3.connect(reference_book), min_rating))

        for rating in (2600, 0):
            timer = partial(aixq.time_command, "book", "-o", aixq_book, "--min-rating", str(rating))
            timers = {f"`book --min-rating {rating}`": timer}
            yield BenchmarkGroup("a python-chess loop", partial(time_reference_book, rating), timers)

        build = partial(aixq.time_command, "book", "--min-rating", "0", "-o")
        merge = partial(replace(aixq, index=aixq_book).time_command, "book", "--merge", "-o")
        timers = {
            "`book --merge`": partial(merge, self.temporary_directory / "merged.db"),
            "`book` as Polyglot": partial(build, self.temporary_directory / "aixq.bin"),
        }
        yield BenchmarkGroup("`book --min-rating 0`", partial(build, aixq_book), timers)

    def build_source_groups(self) -> Iterator[BenchmarkGroup]:
        pgn = self.scoutfish.pgn
        from_pgn = replace(self.aixq, source=pgn, index=self.temporary_directory / "pgn.aixq")
        timers: dict[str, Timer] = {"`index` from PGN": lambda: from_pgn.build_index().ms}
        yield BenchmarkGroup("`scoutfish make`", lambda: self.scoutfish.build_index().ms, timers)

        def time_conversion(*command: str | Path) -> float:
            output_directory = self.temporary_directory / "converted"
            shutil.rmtree(output_directory, ignore_errors=True)
            output_directory.mkdir()
            return measure_build(output_directory / "out", *command).ms

        if self.pgn_to_aix:
            flags = ("-i", pgn, "-o", "out", "-c", "low", "--headers", ",".join(TAGS))
            convert = (self.aixq.binary, "convert", pgn, "-o", "out.parquet", "--threads", str(THREAD_COUNT))
            timers = {"`convert` to Low": partial(time_conversion, *convert)}
            yield BenchmarkGroup("pgn-to-aix", partial(time_conversion, self.pgn_to_aix, *flags), timers)

        if self.pgn_extract:
            material_file = self.temporary_directory / "material"
            material_file.write_text("rp r\n")
            extract = (self.pgn_extract, "--quiet", "-z", material_file, "-o", "out", pgn)
            unindexed = replace(self.aixq, index=pgn)
            search = partial(unindexed.time_command, "search", "flipcolor(material KRPvKR)", "--format", "pgn")
            job = partial(run_command, *extract, cwd=self.temporary_directory)
            yield BenchmarkGroup("pgn-extract", partial(measure_wall_ms, job), {"a material search of the PGN": search})
