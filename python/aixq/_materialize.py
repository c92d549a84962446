"""Storing the matches of a query in an index."""

import os

from . import _aixq
from ._index import Index
from ._requests import Path


def materialize(index: Path, query: str, *, drop: bool = False) -> Index:
    """Stores the matches of a query, so that every search that contains it is fast, and opens the index.

    Args:
        index: The index directory.
        query: The query. Its matches are kept current as the index changes.
        drop: Whether to delete the stored matches instead.
    """
    _aixq.update_materialized(os.path.expanduser(index), query, drop)
    return Index(index)
