"""Connecting to a Ray cluster, or starting a local instance that uses only loopback.

Ray reads one of its settings when it is imported, so `aixq.ray` imports it only when it first connects.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .._errors import Error

# With the value 0, Ray binds to loopback instead of the host's address. That is its default on Windows and macOS.
CLUSTER_MODE_VARIABLE = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"

LOOPBACK_ENVIRONMENT = {
    CLUSTER_MODE_VARIABLE: "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray queries cloud metadata services over HTTP even if usage reporting is disabled, and has no option for it. With
    # a proxy URL that has no host, such a request fails before it opens a connection.
    "http_proxy": "http://",
    "no_proxy": "localhost,127.0.0.1,::1",
}

# Whether this module imported Ray in `LOOPBACK_ENVIRONMENT`.
_is_imported_for_loopback = False


@contextmanager
def _override_environment(overrides: Mapping[str, str]) -> Iterator[None]:
    original_values = {name: os.environ[name] for name in overrides if name in os.environ}
    os.environ.update(overrides)
    try:
        yield
    finally:
        # Restore only the overridden variables, because Ray may have set others that must persist.
        for name in overrides:
            os.environ.pop(name, None)
        os.environ.update(original_values)


def _start_local_instance() -> None:
    global _is_imported_for_loopback
    default_cluster_mode = "0" if sys.platform in ("darwin", "win32") else "1"
    is_cluster_mode = os.environ.get(CLUSTER_MODE_VARIABLE, default_cluster_mode) != "0"
    if "ray" in sys.modules and is_cluster_mode and not _is_imported_for_loopback:
        raise Error(
            "Ray is imported but not initialized, and a local instance would now listen on all network interfaces; "
            f"call `ray.init()` first, or set {CLUSTER_MODE_VARIABLE}=0 before importing Ray"
        )
    with _override_environment(LOOPBACK_ENVIRONMENT):
        import ray

        _is_imported_for_loopback = True
        ray.init(address="local", include_dashboard=False)


def is_connected() -> bool:
    """Returns whether Ray is initialized, without importing it."""
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


def connect_to_ray() -> Any:
    """Returns the `ray` module. If it is not initialized, connects to `RAY_ADDRESS` or starts a local instance."""
    if not is_connected() and os.environ.get("RAY_ADDRESS", "local") in ("", "local"):
        _start_local_instance()
    import ray

    if not ray.is_initialized():
        try:
            ray.init()
        except ConnectionError as cause:
            raise Error(f"cannot connect to Ray at {os.environ['RAY_ADDRESS']}: {cause}") from cause
    return ray
