"""Distributed search: one shard per file, searched by a Ray task on the node that stores it. Requires `aixq[ray]`.

Connect with `ray.init(address=...)` or set `RAY_ADDRESS` first. Otherwise a local Ray is started.
"""

from importlib.util import find_spec as _find_spec

for _module_name in ("pyarrow", "ray"):
    if _find_spec(_module_name) is None:
        raise ImportError(f"aixq.ray requires {_module_name}: install aixq[ray]")

from ._aliases import alias  # noqa: E402
from ._build import forget, index  # noqa: E402
from ._catalog import Shard  # noqa: E402
from ._shards import Shards, open  # noqa: E402

__all__ = ["Shard", "Shards", "alias", "forget", "index", "open"]
