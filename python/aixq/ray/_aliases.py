"""The alias table of the shards. Each node keeps a copy of the alias file, for the shards that are built later."""

import pathlib

from .. import _aixq
from .._aliases import read_alias_file
from .._requests import Path
from . import _cluster
from ._catalog import ClusterInventory, get_shard_path, replace_file
from ._shards import Shards

ALIAS_FILE_NAME = "aliases.txt"


def _store_on_node(directory: str, names: list[str], contents: bytes | None) -> None:
    _aixq.store_aliases(contents, [str(get_shard_path(directory, name)) for name in names])
    path = pathlib.Path(directory).expanduser() / ALIAS_FILE_NAME
    if contents is None:
        path.unlink(missing_ok=True)
    else:
        replace_file(path, contents)


def copy_aliases_to_shard(directory: str, shard_path: pathlib.Path) -> None:
    """Stores the node's alias file, if it has one, in the shard at `shard_path`."""
    path = pathlib.Path(directory).expanduser() / ALIAS_FILE_NAME
    if path.exists():
        _aixq.store_aliases(read_alias_file(path), [str(shard_path)])


def alias(directory: Path, file: Path | None) -> Shards:
    """Replaces the alias table of every shard in `directory`, and opens the shards. See `aixq.alias`.

    Args:
        directory: The shard directory on each node.
        file: An alias file on the calling machine. `None` removes the table.
    """
    contents = read_alias_file(file)
    inventory = ClusterInventory(directory)
    inventory.check_manifest()
    # One node at a time, because nodes that share storage would contend for the lock of a shard.
    for node_id, node in inventory.nodes.items():
        task = _cluster.submit_task(_store_on_node, node_id, 0, inventory.directory, list(node.shards), contents)
        task.wait_for_result()
    return Shards(directory)
