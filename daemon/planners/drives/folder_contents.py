"""One folder of a source, as a value."""

from dataclasses import dataclass, field

from dedupd.daemon.engine.folder_notes import may_describe_a_folder
from dedupd.daemon.quarantine.snapshot import stamp_now


@dataclass(slots=True)
class FolderContents:
    """One folder's own contents."""

    folder: str
    identity: tuple[int, int] = (0, 0)  # its device and inode
    files: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # links, pipes and the like
    archives: list[str] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)  # what cannot be read, and why
    shown_elsewhere: list[str] = field(default_factory=list)  # files of an export
    excluded: list[str] = field(default_factory=list)

    def signature(self) -> int:
        """Changes if a file comes or goes, or if the notes on the folder's pictures change."""
        files = sorted((*self.files, *self.shown_elsewhere, *self.others, *self.excluded))
        notes = (path for path in files if may_describe_a_folder(path))
        return hash((*files, *sorted(self.archives), *map(stamp_now, notes)))
