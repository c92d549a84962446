"""Storing an alias table in an index."""

import os
import pathlib

from . import _aixq
from ._errors import Error
from ._index import Index
from ._requests import Path


def read_alias_file(file: Path | None) -> bytes | None:
    """Returns the contents of `file`, or `None` if it is `None`."""
    try:
        return None if file is None else pathlib.Path(file).expanduser().read_bytes()
    except OSError as cause:
        raise Error(f"cannot read {file}: {cause.strerror}") from cause


def alias(index: Path, file: Path | None) -> Index:
    """Replaces the alias table of an index, and opens the index. Queries and groups then use the canonical names.

    Args:
        index: The index directory.
        file: CSV with an alias and its name in each row, or a Scid spelling file. `None` removes the table.
    """
    _aixq.store_aliases(read_alias_file(file), [os.path.expanduser(index)])
    return Index(index)
