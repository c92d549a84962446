"""Exception and warning classes."""


class Error(Exception):
    """Base class of all aixq exceptions."""

    __module__ = "aixq"


class QueryError(Error, ValueError):
    """A query, key, position or other argument is invalid, or requires data that the games do not contain.

    The message underlines the invalid text, which is `query[span[0] : span[1]]` unless `span` is `None`.
    """

    __module__ = "aixq"

    def __init__(self, message: str, query: str | None = None, span: tuple[int, int] | None = None) -> None:
        super().__init__(message)
        self.query = query
        self.span = span


class MissingShardError(Error):
    """No live node has a shard, or the shard has changed since it was opened."""

    __module__ = "aixq"


class SkippedGamesWarning(UserWarning):
    """Some games in an input file were skipped, or were read despite a defect such as an illegal move."""

    __module__ = "aixq"


class NoteWarning(UserWarning):
    """A note explains why a count is 0, such as a name that no game has."""

    __module__ = "aixq"
