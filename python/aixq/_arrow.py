"""Base class of the results that export an Arrow stream."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


class Tabular(ABC):
    """Rows that DuckDB, Polars, pandas and pyarrow can read directly, any number of times."""

    @abstractmethod
    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Returns a new Arrow C stream. `requested_schema` is ignored, which the interface permits."""

    def to_arrow(self) -> pyarrow.Table:
        """Returns all rows as a pyarrow table."""
        import pyarrow

        return pyarrow.table(self)

    def to_pandas(self) -> pandas.DataFrame:
        """Returns all rows as a pandas DataFrame. Also requires pyarrow."""
        return self.to_arrow().to_pandas()

    def to_polars(self) -> polars.DataFrame:
        """Returns all rows as a Polars DataFrame."""
        import polars

        return polars.DataFrame(self)
