"""Tasks that move to another replica of their shard when a node fails."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow

from .._errors import MissingShardError
from ._cluster import Task, TaskLostError, get_result


class ShardTask(Task):
    """A task on one shard. If its node fails or lacks the shard, it is resubmitted to the next of `node_ids`."""

    def __init__(self, shard_name: str, node_ids: Iterable[str], submit: Callable[[str], Any]) -> None:
        self._shard_name = shard_name
        self._node_ids = iter(node_ids)
        self._submit = submit
        self._submit_to_next_node(None)

    def _submit_to_next_node(self, cause: Exception | None) -> None:
        if (node_id := next(self._node_ids, None)) is not None:
            self._reference = self._submit(node_id)
        elif isinstance(cause, MissingShardError):
            raise cause
        else:
            details = f": {cause}" if cause else ""
            raise MissingShardError(f"no live node can search the shard of {self._shard_name}{details}")

    def wait_for_result(self) -> Any:
        while True:
            try:
                return get_result(self._reference)
            except (MissingShardError, TaskLostError) as cause:
                self._submit_to_next_node(cause)

    def iter_batches(self) -> Iterator[pyarrow.RecordBatch]:
        """Yields the batches of a generator task. After a failover, the rows that were already yielded are skipped."""
        yielded_row_count = 0
        while True:
            received_row_count = 0
            try:
                for batch in map(get_result, self._reference):
                    new_rows = batch[yielded_row_count - received_row_count :]
                    received_row_count += len(batch)
                    if len(new_rows):
                        yielded_row_count = received_row_count
                        yield new_rows
            except (MissingShardError, TaskLostError) as cause:
                self._submit_to_next_node(cause)
            else:
                return
