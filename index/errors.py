"""The errors that reach a user. Each message is one line: the cause, then the remedy."""


class DedupdError(Exception):
    """A problem that the user can do something about."""


class UnreadableError(DedupdError):
    """A file's content could not be read or decoded."""


class ChangedError(DedupdError):
    """A file is no longer what the index says it is."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.path = path

    def __str__(self) -> str:
        return f"{self.path} has changed since it was indexed"


class NeedsRoomError(DedupdError):
    """Decoding needs more memory than one worker's share, so the job must run alone."""


class StoreError(DedupdError):
    """The store cannot be used."""


class StoreFullError(StoreError):
    """The store cannot be written to for now."""


class NewerFormatError(StoreError):
    """A stored file was written by a later release, and must be left alone."""


class ModelError(DedupdError):
    """The embedding model, or the extra that runs it, is missing or cannot be used."""


class DamagedRecordError(StoreError, ValueError):
    """A stored record cannot be unpacked."""

    def __str__(self) -> str:
        return "a record in the index is damaged; run `dedupd check --repair`"
