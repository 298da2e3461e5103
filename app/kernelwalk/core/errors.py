"""The one error that bad input raises, whichever interface it came through."""

Location = tuple[str | int, ...]


class InputError(ValueError):
    """Input that has no answer.

    `where` is the field at fault, and `fix` the nearest values that work, written as in a URL.
    """

    def __init__(
        self, where: str | Location, message: str, fix: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.where: Location = (where,) if isinstance(where, str) else where
        self.message = message
        self.fix = fix or {}

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """So that it can come back from another process."""
        return type(self), (self.where, self.message, self.fix)


class FileError(InputError):
    """Its message begins with the file's name."""
