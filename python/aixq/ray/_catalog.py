"""The shard manifest, and discovery of the shards on each node.

Every node has a shard directory at the same path, on local or shared storage. It contains that node's shards and a copy
of the manifest, which lists all shards. Node IDs are never persisted, because they change whenever Ray restarts.
"""

import json
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from .. import _aixq
from .._errors import Error, MissingShardError
from .._requests import encode_request
from . import _cluster

MANIFEST_FILE_NAME = "shards.json"


@dataclass(frozen=True)
class Shard:
    """The index of one input file."""

    name: str
    """The name of the input file. The shard is the directory `NAME.aixq`."""
    first_game: int
    """The global ID of its first game."""
    games: int
    """The number of games."""
    digest: str
    """A fingerprint of its sources, which identifies its content."""
    nodes: tuple[str, ...]
    """The IDs of the nodes that had a replica when it was opened."""
    alias_fingerprint: str | None = None
    """The fingerprint of its alias table."""

    def open_index(self, directory: str, thread_count: int) -> _aixq.Index:
        """Opens the shard on the current node. Raises `MissingShardError` if it is absent or has changed."""
        try:
            index = _aixq.Index(str(get_shard_path(directory, self.name)), encode_request({"threads": thread_count}))
            if _read_identity(index) != ShardIdentity(self.games, self.digest, self.alias_fingerprint):
                raise Error("it has changed since it was opened; call `aixq.ray.open` again")
        except Error as error:
            raise MissingShardError(f"cannot search the shard of {self.name}: {error}") from None
        return index.with_base_game_id(self.first_game)


class ShardIdentity(NamedTuple):
    """The values that must be equal in all replicas of a shard."""

    game_count: int
    digest: str
    alias_fingerprint: str | None


@dataclass
class ShardManifest:
    """The names of all shards, in game order. If copies differ, the highest `revision` takes precedence."""

    revision: int = 0
    names: list[str] = field(default_factory=list)


@dataclass
class NodeInventory:
    """The contents of the shard directory on one node."""

    manifest: ShardManifest
    accessible_files: set[str]
    """The requested input files that exist on the node."""
    shards: dict[str, ShardIdentity] = field(default_factory=dict)
    """The shards that opened successfully, by name."""
    errors: dict[str, str] = field(default_factory=dict)
    """The error message of each shard that failed to open, by name."""


def normalize_path(path: str | os.PathLike[str]) -> str:
    """Makes `path` absolute, unless it starts with `~`, which each node expands to its own home directory."""
    return os.path.normpath(path) if os.fspath(path).startswith("~") else os.path.abspath(path)


def get_shard_path(directory: str, name: str) -> Path:
    """Returns the path of the shard `name` on the current node."""
    return Path(directory).expanduser() / f"{name}.aixq"


def _read_identity(index: _aixq.Index) -> ShardIdentity:
    info = json.loads(index.get_info())
    digest = " ".join(source["fingerprint"] or source["id"] for source in info["sources"])
    return ShardIdentity(info["games"], digest, info["aliases"] and info["aliases"]["fingerprint"])


def _read_manifest(path: Path) -> ShardManifest:
    try:
        return ShardManifest(**json.loads(path.read_bytes()))
    except FileNotFoundError:
        return ShardManifest()
    except (OSError, ValueError, TypeError) as cause:
        raise Error(f"cannot read the shard manifest {path}: {cause}") from None


def _scan_node(directory: str, files: Sequence[str]) -> NodeInventory:
    local_directory = Path(directory).expanduser()
    inventory = NodeInventory(
        manifest=_read_manifest(local_directory / MANIFEST_FILE_NAME),
        accessible_files={file for file in files if Path(file).expanduser().exists()},
    )
    for path in local_directory.glob("*.aixq"):
        try:
            inventory.shards[path.stem] = _read_identity(_aixq.Index(str(path)))
        except Error as error:
            inventory.errors[path.stem] = str(error)
    return inventory


def replace_file(path: Path, contents: bytes) -> None:
    """Atomically replaces the file at `path`, and creates its directory if necessary."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as temporary_directory:
        with Path(temporary_directory, path.name).open("wb") as temporary_file:
            temporary_file.write(contents)
            temporary_file.flush()
            os.fsync(temporary_file.fileno())
        os.replace(temporary_file.name, path)


def _write_manifest(directory: str, manifest: ShardManifest) -> None:
    replace_file(Path(directory).expanduser() / MANIFEST_FILE_NAME, json.dumps(asdict(manifest), indent=1).encode())


class ClusterInventory:
    """The contents of the shard directory on all live nodes."""

    def __init__(self, directory: str | os.PathLike[str], files: Sequence[str] = ()) -> None:
        self.directory = normalize_path(directory)
        # Exclude nodes without CPUs, typically the head node, because they cannot run tasks.
        self.cpu_counts = {node_id: count for node_id, count in sorted(_cluster.get_node_cpu_counts().items()) if count}
        if not self.cpu_counts:
            raise Error("no live node in the cluster has a CPU to run tasks on")
        node_inventories = self._run_on_each_node(_scan_node, files)
        self.nodes: dict[str, NodeInventory] = dict(zip(self.cpu_counts, node_inventories, strict=True))
        self.manifest = max((node.manifest for node in self.nodes.values()), key=lambda manifest: manifest.revision)

    def _run_on_each_node(self, function: Callable[..., Any], argument: object) -> list[Any]:
        tasks = (_cluster.submit_task(function, node_id, 0, self.directory, argument) for node_id in self.cpu_counts)
        return list(_cluster.iter_results(tasks, len(self.cpu_counts)))

    def update_manifest(self, names: list[str]) -> None:
        """Writes a new manifest revision that lists `names` to every node."""
        self.manifest = ShardManifest(self.manifest.revision + 1, names)
        self._run_on_each_node(_write_manifest, self.manifest)

    def find_replicas(self, name: str) -> tuple[str, ...]:
        """Returns the IDs of the nodes that have the shard `name`."""
        return tuple(node_id for node_id, node in self.nodes.items() if name in node.shards)

    def check_manifest(self) -> None:
        """Raises an error unless there is a manifest and each of its shards is on a live node."""
        if not self.manifest.names:
            raise Error(f"no node has a shard manifest in {self.directory}; build the shards with `aixq.ray.index`")
        if missing_names := [name for name in self.manifest.names if not self.find_replicas(name)]:
            errors = {
                node.errors[name] for node in self.nodes.values() for name in missing_names if name in node.errors
            }
            details = "".join(f"\n{error}" for error in errors)
            raise MissingShardError(
                f"no live node has the shard of {', '.join(missing_names)} in {self.directory}; start its node, build "
                f"it with `aixq.ray.index`, or remove it with `aixq.ray.forget`{details}"
            )

    def resolve_shards(self) -> list[Shard]:
        """Returns the shards in the manifest. As in a single index, a copy of an earlier file adds no games."""
        self.check_manifest()
        identities = [node.shards.get(name) for node in self.nodes.values() for name in self.manifest.names]
        if len({identity.alias_fingerprint for identity in identities if identity}) > 1:
            raise Error(f"the shards in {self.directory} have different alias tables; call `aixq.ray.alias` again")
        shards_by_digest: dict[str, Shard] = {}
        first_game = 0
        for name in self.manifest.names:
            replicas = self.find_replicas(name)
            (game_count, digest, alias_fingerprint), *conflicts = {
                self.nodes[node_id].shards[name] for node_id in replicas
            }
            if conflicts:
                raise Error(f"replicas of {name}.aixq in {self.directory} differ between nodes; delete the stale ones")
            if digest not in shards_by_digest:
                shards_by_digest[digest] = Shard(name, first_game, game_count, digest, replicas, alias_fingerprint)
                first_game += game_count
        return list(shards_by_digest.values())
