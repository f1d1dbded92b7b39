"""A group's keeper and ticks as the page displays them. The page works out none of this itself."""

from dataclasses import dataclass
from typing import Any

from dedupd.daemon.planners.groups import Group
from dedupd.daemon.planners.review.disk import file_id
from dedupd.daemon.planners.review.picks import Arranged, Only, Picks
from dedupd.daemon.policy.files import File
from dedupd.daemon.web.page.pictures.cards import Card, Pictures, related_cards
from dedupd.index.records import CHOICES


def key_of(file: File) -> str:
    """It tells a file from the rest of its group, even one that a merge has yet to make."""
    return "new" if file.source else file_id(file.path)


def is_kept(file: File) -> bool:
    return bool(file.marks & CHOICES or file.place.kept)


@dataclass(frozen=True, slots=True)
class GroupView:
    """From the very arrangement that a plan would go by."""

    files: list[File]
    suggestion: Group | File | None
    arranged: Arranged | None
    only: Only

    @property
    def _keeper(self) -> File | None:
        return self.arranged.keeper if self.arranged else None

    @property
    def _suggested(self) -> File | None:
        return self.suggestion.keeper if isinstance(self.suggestion, Group) else self.suggestion

    def shown(self, most: int, picks: Picks) -> list[File]:
        """The keeper, and each file that the user has said something of, is always among them."""
        keepers = self._keeper, self._suggested
        is_due = [any(f is each for each in keepers) or key_of(f) in picks for f in self.files]
        first = sorted(range(len(is_due)), key=lambda turn: not is_due[turn])
        return [self.files[turn] for turn in sorted(first[: max(most, sum(is_due))])]

    def _is_ticked(self, file: File) -> bool:
        going = self.arranged.going if self.arranged else {}
        return going.get(file.path) is file and not is_kept(file)

    def _can_go(self, file: File) -> bool:
        if not self.arranged or file is self._keeper or file.source or is_kept(file):
            return False
        keeper = self.arranged.keeper
        is_displaced = keeper.replaces == file.path and keeper.source in self.arranged.going
        return self.only(file) or is_displaced or self._is_ticked(file)

    def card(self, file: File, pictures: Pictures) -> Card:
        """With the files that would move along with it."""
        return pictures.card(file.path, file_id(file.source or file.path)) | {
            "key": key_of(file),
            "related": related_cards((each.path, each.stamp.size) for each in file.along),
            "kept": is_kept(file),
            "ticked": self._is_ticked(file),
            "can_go": self._can_go(file),
            "is_outside": not self.only(file),
        }

    def as_json(self, shown: list[File]) -> dict[str, Any]:
        going = {file.path for file in self.files if self._is_ticked(file)}
        suggested = self.arranged and self.arranged.suggested
        return {
            "keeper": self._keeper and key_of(self._keeper),
            "suggested": self._suggested and key_of(self._suggested),
            "is_all_proven": bool(suggested and going == {d.file.path for d in suggested.movable}),
            "size": sum(not file.source for file in self.files),
            "going": len(going),
            "unseen": len(self.files) - len(shown),
            "unseen_going": len(going) - sum(map(self._is_ticked, shown)),
        }
