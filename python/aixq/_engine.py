"""The settings of a UCI engine."""

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

from ._requests import Path, encode_request


@dataclass(frozen=True)
class Engine:
    """The settings of a UCI engine. A search ends at the first limit, and without any after 100,000 nodes."""

    path: Path
    """The executable. A name without a directory is looked up in `PATH`."""
    _: KW_ONLY
    nodes: int | None = None
    depth: int | None = None
    movetime: int | None = None
    """The time for each position, in milliseconds."""
    options: Mapping[str, str | int | bool] = field(default_factory=dict)
    """UCI options, such as `{"Hash": 256}`."""
    timeout: float | None = None
    """The seconds that the engine may go without progress. The default is 30, and more for a long search."""


def encode_engine(engine: Engine | Path) -> str:
    """Serializes the settings of `engine` for the extension module."""
    settings = engine if isinstance(engine, Engine) else Engine(engine)
    request = {
        "engine": os.path.expanduser(settings.path),
        "nodes": settings.nodes,
        "depth": settings.depth,
        "movetime": settings.movetime,
        "option": [f"{name}={value}" for name, value in settings.options.items()],
        "timeout": settings.timeout,
    }
    return encode_request(request)
