from model.errors import SamesongError


class NotFoundError(SamesongError):
    """No track, model or job has that id or name."""


class ConflictError(SamesongError):
    """The request cannot be met in the catalogue's present state."""


class StorageError(SamesongError):
    """The database or the data folder cannot be used."""


class GoneError(SamesongError):
    """A track's audio file is no longer there."""


class BusyError(SamesongError):
    """Too much work is waiting. The same request may succeed later."""
