"""The errors that reach a user. Each message is one line: the cause, then the remedy."""

import traceback

# No file can cause these in correct code. They mean a slip of ours, or a library that has changed.
_SLIPS = TypeError, AttributeError, NameError, ImportError


class DedupdError(Exception):
    """A problem that the user can do something about."""


class UnreadableError(DedupdError):
    """A file's content could not be read or decoded."""


class InternalError(DedupdError):
    """A fault in dedupd itself. It says nothing about the file that was being read."""


def raise_if_internal(error: Exception) -> None:
    """Call this before an unexpected error is blamed on a file."""
    if not isinstance(error, _SLIPS):
        return
    frames = traceback.walk_tb(error.__traceback__)
    places = [(str(frame.f_globals.get("__name__")), line) for frame, line in frames]
    # Pillow's own parsers do raise these for damaged files.
    if not any(module.startswith("PIL.") for module, _ in places):
        ours = [place for place in places if place[0].startswith("dedupd.")] or places
        cause = f"{type(error).__name__} in {ours[-1][0]}, line {ours[-1][1]}: {error}"
        raise InternalError(
            f"this is a fault in dedupd, and not in your file ({cause}); please report it"
        ) from error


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
