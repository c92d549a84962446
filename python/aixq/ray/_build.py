"""Building shards and updating the shard manifest."""

import os
import warnings
from collections import Counter

from .. import _aixq
from .._errors import Error, SkippedGamesWarning
from .._requests import DEFAULT_MEMORY_BYTES, Path, Paths, encode_request, to_path_list
from . import _cluster
from ._aliases import copy_aliases_to_shard
from ._catalog import ClusterInventory, get_shard_path, normalize_path
from ._shards import Shards


def _build_shard(directory: str, file: str, options_json: str) -> list[str]:
    """Indexes `file` and returns the warning messages. Index commits are atomic, so the task is safe to retry."""
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always", SkippedGamesWarning)
        shard_path = get_shard_path(directory, os.path.basename(file))
        _aixq.build_index([os.path.expanduser(file)], str(shard_path), options_json)
        copy_aliases_to_shard(directory, shard_path)
    return [str(warning.message) for warning in caught_warnings]


def _assign_files_to_nodes(inventory: ClusterInventory, files: list[str]) -> list[tuple[str, str]]:
    """Returns a `(file, node_id)` pair for each file to index.

    Shards never move, so a new shard goes to the node with the fewest shards per CPU.
    """
    shard_counts = Counter({node_id: len(node.shards) for node_id, node in inventory.nodes.items()})
    assignments = []
    for file in files:
        replicas = inventory.find_replicas(os.path.basename(file))
        candidates = [
            node_id for node_id in replicas or inventory.nodes if file in inventory.nodes[node_id].accessible_files
        ]
        if candidates:
            node_id = min(candidates, key=lambda node_id: shard_counts[node_id] / inventory.cpu_counts[node_id])
            shard_counts[node_id] += not replicas
            assignments.append((file, node_id))
        elif not replicas:
            raise Error(f"no live node can access {file}")
    return assignments


def index(
    files: Paths,
    folder: Path,
    *,
    threads: int | None = None,
    memory: int = DEFAULT_MEMORY_BYTES,
    strict: bool = False,
    replace: bool = False,
) -> Shards:
    """Builds a shard for each file that has none, with one task per file, and opens all shards in `folder`.

    Calling it again resumes an interrupted build. Game IDs follow the order in which the files were first passed.

    Args:
        files: Aix or PGN files with distinct names. Each must exist on at least one node until its shard is built.
        folder: The shard directory on each node. It may be on shared storage.
        threads: The thread count per task. Defaults to the CPU count of the task's node.
        memory: The memory limit per task, in bytes.
        strict: Whether an invalid game raises an error instead of a `SkippedGamesWarning`.
        replace: If a file has changed since its shard was built, removes its old games.
    """
    files_by_name: dict[str, str] = {}
    for file in map(normalize_path, to_path_list(files)):
        if (first_file := files_by_name.setdefault(os.path.basename(file), file)) != file:
            raise Error(f"{first_file} and {file} have the same name; file names identify shards and must be unique")
    unique_files = list(files_by_name.values())
    inventory = ClusterInventory(folder, unique_files)
    assignments = _assign_files_to_nodes(inventory, unique_files)
    # Write the manifest first, so that `open` detects an incomplete build by its missing shards.
    inventory.update_manifest(list(dict.fromkeys([*inventory.manifest.names, *files_by_name])))

    def submit_build(file: str, node_id: str) -> _cluster.Task:
        cpu_count = inventory.cpu_counts[node_id]
        thread_count = min(threads or cpu_count, cpu_count)
        options_json = encode_request({"threads": thread_count, "memory": memory, "strict": strict, "replace": replace})
        return _cluster.submit_task(_build_shard, node_id, thread_count, inventory.directory, file, options_json)

    tasks = (submit_build(file, node_id) for file, node_id in assignments)
    for messages in _cluster.iter_results(tasks, len(assignments)):
        for message in messages:
            warnings.warn(message, SkippedGamesWarning, stacklevel=2)
    return Shards(folder, threads=threads)


def forget(files: Paths, folder: Path) -> None:
    """Removes the shards of `files` from the manifest, which renumbers later games. Their data is not deleted."""
    inventory = ClusterInventory(folder)
    names = {os.path.basename(normalize_path(file)) for file in to_path_list(files)}
    if unknown_names := sorted(names.difference(inventory.manifest.names)):
        raise Error(f"{inventory.directory} has no shard of {', '.join(unknown_names)}")
    inventory.update_manifest([name for name in inventory.manifest.names if name not in names])
