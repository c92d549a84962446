"""A chess game search engine: index Aix and PGN files once, then run exact queries in milliseconds.

Start with `index` or `open`. `aixq.ray` provides both functions for games that are sharded across a cluster.
"""

from ._aixq import VERSION as __version__
from ._aliases import alias
from ._engine import Engine
from ._errors import Error, MissingShardError, NoteWarning, QueryError, SkippedGamesWarning
from ._games import Games
from ._hits import COLUMNS, Hit, Hits
from ._index import Index, index, open
from ._materialize import materialize
from ._notes import Note
from ._preparation import Report, Tree
from ._report import PlayerReport
from ._stats import Chart, Heatmap, Stats

__all__ = [
    "COLUMNS",
    "Chart",
    "Engine",
    "Error",
    "Games",
    "Heatmap",
    "Hit",
    "Hits",
    "Index",
    "MissingShardError",
    "Note",
    "NoteWarning",
    "PlayerReport",
    "QueryError",
    "Report",
    "SkippedGamesWarning",
    "Stats",
    "Tree",
    "__version__",
    "alias",
    "index",
    "materialize",
    "open",
]
