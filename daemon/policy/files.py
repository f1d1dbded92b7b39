"""The facts that the policy decides by, as values."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

from dedupd.daemon.system.tags import Tags
from dedupd.index.comparison import Side
from dedupd.index.metadata.model.described import Listed
from dedupd.index.records import FileState, Fingerprint, Mark, Stamp

if TYPE_CHECKING:
    from dedupd.daemon.policy.objections import Objection


@dataclass(frozen=True, slots=True)
class ManagedFolder:
    """A folder whose pictures another program manages."""

    folder: str
    program: str
    has_originals: bool = False  # the program deletes none of them by itself
    is_inbox: bool = False  # the user has put a folder of it in `inboxes`


@dataclass(frozen=True, slots=True)
class Label:
    """A folder's name that says something of its pictures."""

    name: str
    words: tuple[str, ...]  # those that do say something, folded
    years: tuple[str, ...]
    is_a_loss: bool  # it says enough to keep a file
    may_name_a_backup: bool = False


@dataclass(frozen=True, slots=True)
class Place:
    """What is known of the folder that a file lies in."""

    folder: str = ""
    root: int = 0  # the root's turn, in the order named
    passing: str = ""  # the folder that makes it a passing place
    untidy: int = 0  # how many folders on the way look copied or unsorted
    kept: str = ""  # the folder with a .dedupd-keep
    work_tree: str = ""
    synced: str = ""  # the folder in which another device can delete files
    is_inbox: bool = True  # arrivals here may move by themselves
    is_writable: bool = True
    short_lived: str = ""  # the trash, cache or temporary folder that it lies in
    store: ManagedFolder | None = None
    is_in_memory: bool = False
    is_source: bool = False  # it is on a drive that is being checked or imported
    top: str = ""  # its indexed folder
    is_watched: bool = True  # False if a command has only looked at that
    is_in_inboxes: bool = False
    is_in_a_backup: bool = False  # by a folder's name
    folder_labels: tuple[Label, ...] = ()  # the nearest first

    def lasting(self, path: str) -> str:
        """What a path here says for good: nothing of an inbox, or from above the indexed folder."""
        if self.is_in_inboxes:
            return os.path.basename(path)
        return path.removeprefix(os.path.dirname(self.top))


@dataclass(frozen=True, slots=True)
class Companion:
    """A file that goes where its picture goes."""

    path: str
    stamp: Stamp
    tags: Tags = frozenset()
    picture: int = 0  # of a clip or a RAW whose content the index knows
    is_link: bool = False
    is_kept: bool = False  # by a mark, by `protect` or by its own folder
    is_excluded: bool = False
    in_library: bool = False  # a clip or a RAW that is no arrival
    is_label: bool = False
    shared_with: tuple[str, ...] = ()  # the other pictures that it belongs to
    is_doubtful: bool = False  # it only might belong, so a merge neither reads nor copies it
    is_note: bool = False  # a sidecar that does belong, and describes the picture and not its RAW
    listed: tuple[Listed, ...] = ()  # what its folder's notes say of a clip or a RAW
    is_litter: bool = False  # a `._` file with no tags, which goes along but keeps nothing


@dataclass(frozen=True, slots=True)
class File:
    """One picture's file, as it was a moment ago."""

    path: str
    fingerprint: Fingerprint
    stamp: Stamp
    place: Place = field(default_factory=Place)
    device: int = 0
    links: int = 1
    owner: int = 0
    tags: Tags = frozenset()
    marks: Mark = Mark.WAS_WHOLE
    state: FileState = FileState.ARRIVAL
    seen: int = 0
    is_protected: bool = False
    is_excluded: bool = False
    times_quarantined: int = 0  # this content, from this path
    companions: tuple[Companion, ...] = ()
    sidecar: str = ""  # the companion that programs read its XMP from
    listed: tuple[Listed, ...] = ()  # what the files that describe its folder say of it
    belongs_to: str = ""  # the still of which it is the clip or the RAW
    duplicate_of: str = ""  # the file beside it that its name says it was duplicated from
    backup_of: str = ""  # its copy of the same name in another indexed folder
    hides_another: bool = False  # in a pool, another disk has a file at its path or a companion's
    # For a file that is not at `path` yet: where its bytes are, or the bytes themselves.
    source: str = ""
    data: bytes | None = None
    replaces: str = ""  # the poorer file whose place it is to take
    origin: str = ""  # for a file in the quarantine, where it was

    @property
    def side(self) -> Side:
        return Side(self.source or self.path, self.fingerprint, self.data)

    @property
    def lasting_path(self) -> str:
        return self.place.lasting(self.path)

    @property
    def along(self) -> list[Companion]:
        """The companions that go where it goes. One that it shares stays with the other picture."""
        return [companion for companion in self.companions if not companion.shared_with]

    @property
    def size(self) -> int:
        return self.stamp.size + sum(companion.stamp.size for companion in self.along)


class Occasion(Enum):
    """Why a pair is judged."""

    ARRIVAL = auto()  # the daemon would act by itself
    COMMAND = auto()  # a user asks, at the terminal or on the page
    CONTENT = auto()  # only whether anything would be lost, as for a recheck or a purge


@dataclass(frozen=True, slots=True)
class Rules:
    """What the policy is given beside the two files."""

    occasion: Occasion
    prefer: tuple[str, ...] = ()
    across_owners: bool = False
    now: float = 0.0
    only_in: tuple[str, ...] = ()  # the folders that a command was given
    exact_only: bool = False
    likely: bool = False  # a video that is most likely a re-encode counts as a copy
    albums: Callable[[str], str] = lambda _: ""  # the album that a folder is, or mirrors
    may_mirror: Callable[[str, str], bool] = lambda *_: True  # the second root, the first
    may_be_a_mirror: Callable[[str], bool] = lambda _: False  # a root, of any earlier one
    # If the user has picked the file that is to go: which objections they overrule.
    waives: "Callable[[Objection], bool] | None" = None
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by picture, for `prune`
