"""Drivers that run and time aixq and its peers."""

import json
import re
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measurement import BuildResult, extract_match, measure_build, measure_wall_ms, run_command

THREAD_COUNT = 2
REFERENCE_QUERY = '{"sub-fen": "8/8/p7/8/8/1B3N2/8/8"}'
TAGS = ("Event", "Site", "Date", "Round", "White", "Black", "Result", "WhiteElo", "BlackElo", "ECO")
SET_UP_TAGS = ("SetUp", "FEN")
SCID_SCRIPT = Path(__file__).absolute().with_name("scid.tcl")


@dataclass(frozen=True)
class SearchResult:
    ms: float
    game_count: int | None = None


@dataclass(frozen=True)
class Aixq:
    binary: Path
    source: Path
    index: Path
    thread_count: int = THREAD_COUNT

    def build_index(self) -> BuildResult:
        shutil.rmtree(self.index, ignore_errors=True)  # An existing index would skip the unchanged source.
        flags = ("-o", self.index, "--threads", str(self.thread_count))
        return measure_build(self.index, self.binary, "index", self.source, *flags)

    def count_games(self, query: str) -> SearchResult:
        ms, stdout = self._run_timed("search", query, "--count", stdout=subprocess.PIPE)
        return SearchResult(ms, int(extract_match(r"^(\d+)$", stdout)))

    def list_ids(self, query: str) -> SearchResult:
        return SearchResult(self.time_command("search", query, "--format", "ids"))

    def time_command(self, command: str, *arguments: str | Path) -> float:
        """Returns the milliseconds that `command` takes on the index, with its output discarded."""
        return self._run_timed(command, *arguments, stdout=subprocess.DEVNULL)[0]

    def get_game_count(self) -> int:
        return self._read_info("games")

    def get_ply_count(self) -> int:
        return self._read_info("plies")

    def write_peer_pgn(self, path: Path) -> None:
        """Converts the source to PGN with only `TAGS`, without the characters that end a value early in Scoutfish."""
        converted_path = path.with_suffix(".converted.pgn")
        temporary_path = path.with_suffix(".part")
        run_command(self.binary, "convert", self.source, "-o", converted_path)
        with converted_path.open(encoding="utf-8") as lines, temporary_path.open("w", encoding="utf-8") as file:
            for line in lines:
                tag = re.fullmatch(r'\[(\w+) "(.*)"\]\n', line)
                if tag is None:
                    file.write(line)
                elif tag[1] in TAGS + SET_UP_TAGS:
                    value = re.sub(r'[][\\"]', "", tag[2])
                    file.write(f'[{tag[1]} "{value}"]\n')
        converted_path.unlink()
        temporary_path.replace(path)

    def _read_info(self, key: str) -> int:
        return int(json.loads(run_command(self.binary, "info", self.index, "--format", "json").stdout)[key])

    def _run_timed(self, command: str, *arguments: str | Path, stdout: int) -> tuple[float, str]:
        flags = ("--threads", str(self.thread_count), "--timing")
        result = run_command(self.binary, command, self.index, *arguments, *flags, stdout=stdout)
        return float(extract_match(r"time: ([\d.]+) ms$", result.stderr)), result.stdout


@dataclass(frozen=True)
class Scoutfish:
    """Scoutfish truncates a path at a space, so it runs in the directory of `pgn`."""

    binary: Path
    pgn: Path

    @property
    def database(self) -> Path:
        return self.pgn.with_suffix(".scout")

    def build_index(self) -> BuildResult:
        self.database.unlink(missing_ok=True)
        return measure_build(self.database, self.binary, "make", self.pgn.name)

    def count_games(self, query: str) -> SearchResult:
        script = (
            f"setoption name Threads value {THREAD_COUNT}\n"
            f"scout {self.database.name} {' '.join(query.splitlines())}\n"
            "isready\n"  # Blocks until the search ends; the end of input would abort it.
        )
        output = run_command(self.binary, cwd=self.pgn.parent, stdin=script).stdout
        return SearchResult(
            float(extract_match(r'"processing time \(ms\)": (\d+)', output)),
            int(extract_match(r'"match count": (\d+)', output)),
        )

    def run_reference_query(self) -> SearchResult:
        return SearchResult(self.count_games(REFERENCE_QUERY).ms)


@dataclass(frozen=True)
class Scid:
    """Scid's Tcl interpreter, which searches on one thread. Its database is the three files in `directory`."""

    binary: Path
    pgn: Path
    directory: Path

    def build_index(self) -> BuildResult:
        shutil.rmtree(self.directory, ignore_errors=True)
        self.directory.mkdir()
        return measure_build(self.directory, self.binary, SCID_SCRIPT, "import", self.directory / "games", self.pgn)

    def count_games(self, search: Sequence[str]) -> SearchResult:
        """`search` is `board` and a FEN, or `header` and the options of a header search."""
        operation, *arguments = search
        output = run_command(self.binary, SCID_SCRIPT, operation, self.directory / "games", *arguments).stdout
        return SearchResult(
            int(extract_match(r"microseconds: (\d+)", output)) / 1000,
            int(extract_match(r"games: (\d+)", output)),
        )


class DuckDb:
    def __init__(self, extension: Path, parquet: Path) -> None:
        import duckdb

        self.version = duckdb.__version__
        self.connection = duckdb.connect(config={"allow_unsigned_extensions": True, "threads": THREAD_COUNT})
        self.connection.load_extension(str(extension))
        self.connection.execute("SET enable_progress_bar = false")
        self.connection.read_parquet(str(parquet)).create_view("games")

    def count_games(self, query: str) -> SearchResult:
        sql = "SELECT count(*) FROM games WHERE scoutfish_query(movedata, ?)"
        start = time.perf_counter()
        [(game_count,)] = self.connection.execute(sql, [query]).fetchall()
        return SearchResult((time.perf_counter() - start) * 1000, game_count)

    def time_king_heatmap(self) -> float:
        sql = """
            SELECT played.to, count(*)
            FROM (SELECT unnest(move_details(movedata)) AS played FROM games)
            WHERE played.role = 'k' GROUP BY 1
        """
        return measure_wall_ms(lambda: self.connection.execute(sql).fetchall())
