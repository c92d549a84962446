"""Scatter-gather queries: runs a request on every shard and merges the partial results."""

import json
import os
import pathlib
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import pyarrow

from .. import _aixq, _requests
from .._errors import Error
from .._games import Games
from .._requests import Path, Paths, Request, encode_request, to_path_list
from . import _cluster
from ._catalog import ClusterInventory, Shard
from ._failover import ShardTask

# In-flight tasks per task that the cluster can run concurrently, so that nodes are not idle while the caller reads.
_PREFETCH_FACTOR = 2
# Matches every request that reads a player's previous games. A false positive costs only one scan of the names.
_HISTORY_PATTERN = re.compile("previous_|streak")


class _ShardInputs(NamedTuple):
    """What a task needs to search a shard as a part of the whole collection."""

    directory: str
    syzygy_directories: list[str]
    player_games: list[str] | None
    """The player's games in each shard, if the request reads previous games."""

    def open_index(self, shard: Shard, thread_count: int) -> _aixq.Index:
        syzygy_directories = [os.path.expanduser(path) for path in self.syzygy_directories]
        index = shard.open_index(self.directory, thread_count).with_tablebase(syzygy_directories)
        return index if self.player_games is None else index.with_player_history(self.player_games)


def _list_player_games(names: object, index: _aixq.Index) -> str:
    return index.list_player_games(encode_request(names))


def _run_on_shard(
    shard: Shard, inputs: _ShardInputs, thread_count: int, request: object, operation: Callable[..., Any]
) -> Any:
    return operation(request, inputs.open_index(shard, thread_count))


def _stream_shard_rows(
    shard: Shard, inputs: _ShardInputs, thread_count: int, search: _requests.Search
) -> Iterator[pyarrow.RecordBatch]:
    """Yields deterministic batches, which Ray requires to resume a generator task after a worker failure."""
    stream = search.parse().to_shard_search().open_stream(inputs.open_index(shard, thread_count))
    reader = pyarrow.RecordBatchReader.from_stream(SimpleNamespace(__arrow_c_stream__=lambda _=None: stream))
    # Ray resumes a generator with `send`, which `yield from` would forward to `reader`.
    for batch in reader:  # noqa: UP028
        yield batch


def _compute_partial_count(search: _requests.Search, index: _aixq.Index) -> int:
    return search.parse().to_shard_search().count_rows(index)


def _compute_partial_stats(request: Request, index: _aixq.Index) -> str:
    return _aixq.Stats(encode_request(request)).compute_partial(index)


def _compute_partial_explorer(request: Request, index: _aixq.Index) -> str:
    return _aixq.Explore(encode_request(request)).compute_partial(index)


def _build_partial_book(request: Request, index: _aixq.Index) -> tuple[int, bytes]:
    """Returns the game count and the SQLite file. `min_games` applies only after the shards' counts are summed."""
    with tempfile.TemporaryDirectory() as directory:
        path = pathlib.Path(directory, "partial.db")
        summary = _aixq.Book(encode_request({**request, "min_games": 1}), str(path)).write_file(index)
        return json.loads(summary)["games"], path.read_bytes()


class Shards(Games):
    """The games of all shards. Every result equals that of a single index of the same files."""

    def __init__(self, folder: Path, *, threads: int | None = None, syzygy: Paths = ()) -> None:
        self._syzygy_directories = to_path_list(syzygy)
        inventory = ClusterInventory(folder)
        self.folder = inventory.directory
        self.shards = inventory.resolve_shards()
        """The shards, in game order."""
        self.games = sum(shard.games for shard in self.shards)
        """The total number of games."""
        cpu_counts = inventory.cpu_counts
        self._thread_counts = {node_id: min(threads or count, count) for node_id, count in cpu_counts.items()}
        concurrency = sum(count // self._thread_counts[node_id] for node_id, count in cpu_counts.items())
        self._max_in_flight = _PREFETCH_FACTOR * concurrency

    def __repr__(self) -> str:
        return f"<aixq.ray.Shards {self.folder!r}, {self.games:,} games in {len(self.shards):,} shards>"

    def _collect_inputs(self, request: object) -> _ShardInputs:
        """If `request` reads a player's previous games, which may be in any shard, first lists the player's games."""
        parameters = request.request if isinstance(request, _requests.Search) else request
        names = parameters.get("as") if isinstance(parameters, Mapping) else None
        reads_history = names and _HISTORY_PATTERN.search(repr(request))
        player_games = list(self._map_shards(_list_player_games, names)) if reads_history else None
        return _ShardInputs(self.folder, self._syzygy_directories, player_games)

    def _submit_tasks(self, function: Callable[..., Any], request: object, *args: object) -> Iterator[ShardTask]:
        """Lazily submits a task per shard. Replica selection is deterministic, so the node's page cache is reused."""
        inputs = self._collect_inputs(request)
        live_cpu_counts = _cluster.get_node_cpu_counts()
        # A node that restarted after `open` has a new ID, and may still have its shards.
        new_node_ids = sorted(
            node_id for node_id, count in live_cpu_counts.items() if count and node_id not in self._thread_counts
        )

        def submit_to_node(shard: Shard, node_id: str) -> Any:
            thread_count = self._thread_counts.get(node_id, 1)
            shard_args = (shard, inputs, thread_count, request, *args)
            return _cluster.submit_function(function, node_id, thread_count, *shard_args, soft_affinity=False)

        task_counts: Counter[str] = Counter()
        for shard in self.shards:
            replicas = sorted(filter(live_cpu_counts.__contains__, shard.nodes), key=task_counts.__getitem__)
            task_counts.update(replicas[:1])
            yield ShardTask(shard.name, replicas + new_node_ids, partial(submit_to_node, shard))

    def _map_shards(
        self, operation: Callable[..., Any], request: object, max_in_flight: int | None = None
    ) -> Iterator[Any]:
        tasks = self._submit_tasks(_run_on_shard, request, operation)
        return _cluster.iter_results(tasks, max_in_flight or len(self.shards))

    def _iter_shard_batches(self, search: _requests.Search) -> Iterator[pyarrow.RecordBatch]:
        tasks = self._submit_tasks(_stream_shard_rows, search)
        return _cluster.iter_in_order(tasks, self._max_in_flight, ShardTask.iter_batches)

    def _merge_sorted_rows(self, search: _requests.Search) -> list[pyarrow.RecordBatch]:
        """Applies `sort` and `distinct` across shards. The buffer is pruned to the first `end_row` rows as it grows."""
        search = search._replace(columns=(*search.columns, "_order"))
        parsed = search.parse()

        def select_top_rows(batches: list[pyarrow.RecordBatch]) -> pyarrow.Table:
            rows = pyarrow.Table.from_batches(batches, pyarrow.schema(parsed))
            row_indices = parsed.sort_and_deduplicate(rows["_order"].to_pylist())[: parsed.end_row]
            return rows.take(pyarrow.array(row_indices, pyarrow.int64()))

        can_prune = parsed.end_row is not None or search.request.get("distinct")
        buffer: list[pyarrow.RecordBatch] = []
        row_count = row_count_after_pruning = 0
        for batch in self._iter_shard_batches(search):
            buffer.append(batch)
            row_count += len(batch)
            if row_count > 2 * row_count_after_pruning and can_prune:
                buffer = select_top_rows(buffer).to_batches()
                row_count = row_count_after_pruning = sum(map(len, buffer))
        return list(select_top_rows(buffer).slice(parsed.start_row).drop_columns("_order").to_batches())

    def _iter_result_batches(self, search: _requests.Search) -> Iterator[pyarrow.RecordBatch]:
        if search.request.get("sort") or search.request.get("distinct"):
            yield from self._merge_sorted_rows(search)
            return
        parsed = search.parse()
        offset = 0
        for batch in self._iter_shard_batches(search):
            start = max(parsed.start_row - offset, 0)
            end = None if parsed.end_row is None else min(parsed.end_row - offset, len(batch))
            if len(selected_rows := batch[start:end]):
                yield selected_rows
            offset += len(batch)
            if parsed.end_row is not None and offset >= parsed.end_row:
                return

    def _count_rows(self, request: Request) -> int:
        search = _requests.Search({**request, "sort": ()}, ("game",))
        if search.request.get("distinct"):
            return sum(map(len, self._iter_result_batches(search)))
        parsed = search.parse()
        row_count = sum(self._map_shards(_compute_partial_count, search))
        return len(range(row_count)[parsed.start_row : parsed.end_row])

    def _open_stream(self, search: _requests.Search) -> object:
        schema = pyarrow.schema(search.parse())
        return pyarrow.RecordBatchReader.from_batches(schema, self._iter_result_batches(search)).__arrow_c_stream__()

    def _iter_text_batches(self, search: _requests.Search) -> Iterable[list[str]]:
        return (batch.column(0).to_pylist() for batch in self._iter_result_batches(search))

    def _compute_stats(self, request: Request) -> _aixq.Table:
        return _aixq.Stats(encode_request(request)).merge_partials(self._map_shards(_compute_partial_stats, request))

    def _collect_explorer_partials(self, request: Request) -> Iterable[str]:
        return self._map_shards(_compute_partial_explorer, request)

    def _write_book(self, request: Request, output_path: str) -> dict[str, int]:
        parsed = _aixq.Book(encode_request(request), output_path)
        game_count = 0
        partial_paths: list[str] = []
        try:
            with tempfile.TemporaryDirectory(dir=pathlib.Path(output_path).parent, prefix=".") as directory:
                for shard_game_count, content in self._map_shards(_build_partial_book, request, self._max_in_flight):
                    game_count += shard_game_count
                    partial_paths.append(f"{directory}/{len(partial_paths)}.db")
                    pathlib.Path(partial_paths[-1]).write_bytes(content)
                return {**json.loads(parsed.merge_files(partial_paths)), "games": game_count}
        except OSError as cause:
            raise Error(f"cannot write {output_path}: {cause}") from cause


def open(folder: Path, *, threads: int | None = None, syzygy: Paths = ()) -> Shards:
    """Opens the shards that `index` built.

    Args:
        folder: The directory of the shards.
        threads: The thread count per task. Defaults to the CPU count of the task's node.
        syzygy: One or more directories of Syzygy tables, which every node must have, for `wdl` and `dtz`.
    """
    return Shards(folder, threads=threads, syzygy=syzygy)
