"""Running tasks on the nodes of a Ray cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from .._errors import Error
from ._connection import connect_to_ray, is_connected

Item = TypeVar("Item")

# Retry limit for a task whose worker failed. An exception raised by the task is not retried.
MAX_RETRIES = 3


class TaskLostError(Error):
    """Ray could not complete a task, because its node or its workers failed."""


def get_node_cpu_counts() -> dict[str, int]:
    """Returns the CPU count of each live node by node ID. Initializes Ray if necessary."""
    nodes = connect_to_ray().nodes()
    return {node["NodeID"]: int(node["Resources"].get("CPU", 0)) for node in nodes if node["Alive"]}


@cache
def _get_remote_function(function: Callable[..., Any]) -> Any:
    return connect_to_ray().remote(max_retries=MAX_RETRIES)(function)


def submit_function(
    function: Callable[..., Any], node_id: str, cpu_count: int, *args: object, soft_affinity: bool
) -> Any:
    """Submits `function` to the node `node_id`, and returns the reference to its result or its generator.

    If the node fails, the task moves to an arbitrary node with `soft_affinity`, and is lost without it.
    """
    strategy = connect_to_ray().util.scheduling_strategies.NodeAffinitySchedulingStrategy(node_id, soft=soft_affinity)
    return _get_remote_function(function).options(num_cpus=cpu_count, scheduling_strategy=strategy).remote(*args)


def get_result(reference: Any) -> Any:
    """Waits for the value of `reference`. Every failure is raised as an `aixq.Error`."""
    ray = connect_to_ray()
    try:
        return ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, Error):
            raise error.cause from None
        raise Error(f"a Ray task failed: {error.cause!r}") from error
    except ray.exceptions.RayError as error:
        raise TaskLostError(f"a Ray task was lost: {error}") from error


class Task:
    """A submitted task."""

    def __init__(self, reference: Any) -> None:
        self._reference = reference

    def wait_for_result(self) -> Any:
        """Returns the return value of the task's function."""
        return get_result(self._reference)

    def cancel(self) -> None:
        """Cancels the task, unless Ray has shut down."""
        if is_connected():
            connect_to_ray().cancel(self._reference)


def submit_task(function: Callable[..., Any], node_id: str, cpu_count: int, *args: object) -> Task:
    """Submits a task with soft affinity to `node_id`. If that node fails, another may share its storage."""
    return Task(submit_function(function, node_id, cpu_count, *args, soft_affinity=True))


AnyTask = TypeVar("AnyTask", bound=Task)


def iter_in_order(
    tasks: Iterable[AnyTask], max_in_flight: int, read: Callable[[AnyTask], Iterable[Item]]
) -> Iterator[Item]:
    """Yields the items of `read(task)` in task order, with at most `max_in_flight` tasks submitted at a time.

    In-flight tasks are cancelled if iteration stops early, as on Ctrl-C.
    """
    pending = iter(tasks)
    in_flight: deque[AnyTask] = deque()
    try:
        in_flight.extend(islice(pending, max_in_flight))
        while in_flight:
            yield from read(in_flight[0])
            in_flight.popleft()
            in_flight.extend(islice(pending, 1))
    finally:
        for task in in_flight:
            task.cancel()


def iter_results(tasks: Iterable[Task], max_in_flight: int) -> Iterator[Any]:
    """Yields the result of each task, in task order."""
    return iter_in_order(tasks, max_in_flight, lambda task: [task.wait_for_result()])
