"""Decide on a pair: whether the keeper counts, what would be lost, and what the policy says."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from dedupd.daemon.engine.losses import losses
from dedupd.daemon.event_log import Event, event
from dedupd.daemon.policy import names, ranks
from dedupd.daemon.policy.files import File, Rules
from dedupd.daemon.policy.objections import (
    NO_KEEPER,
    WAIVABLE,
    Objection,
    Why,
    because,
    objections_to,
    why_keeps_nothing,
)
from dedupd.daemon.system import views
from dedupd.index import blob
from dedupd.index.comparison import Comparison, Kind
from dedupd.index.jobs import Task
from dedupd.index.records import Trait


@dataclass(frozen=True, slots=True)
class Decision:
    """A file beside its keeper or its closest match, and all that speaks against its going."""

    file: File
    keeper: File
    comparison: Comparison
    objections: tuple[Objection, ...] = ()  # the one that decides comes first
    twins: Mapping[str, str] = field(default_factory=dict)  # companion: the keeper's identical one
    in_sidecar: bool = False  # some of its facts are held only with the keeper's sidecar
    is_merged: bool = False  # it goes once what it adds has been carried to the keeper
    waived: tuple[Objection, ...] = ()  # shown to the user, and overruled

    @property
    def objection(self) -> Objection | None:
        return self.objections[0] if self.objections else None

    @property
    def keeper_counts(self) -> bool:
        return not any(each.why in NO_KEEPER for each in self.objections)

    @property
    def is_replacement(self) -> bool:
        """Whether the keeper is a planned copy of a better file, which takes this one's place."""
        return self.keeper.replaces == self.file.path

    @property
    def may_be_another_picture(self) -> bool:
        """Whether the keeper has all that is left of a damaged file, but may be another shot."""
        comparison, file, keeper = self.comparison, self.file, self.keeper
        paths = file.origin or file.path, keeper.side.path
        return comparison.damage and not ranks.is_same_shot(*paths, comparison)

    @property
    def closeness(self) -> tuple[bool, bool, bool, int, int]:
        """Sorts first the match that the file comes nearest to going for."""
        kind = self.comparison.kind
        is_other = kind is Kind.SIMILAR and not self.comparison.likely
        counts = len(self.objections), list(Kind).index(kind)
        return is_other, not self.keeper_counts, kind is Kind.SIMILAR, *counts

    def keeper_of(self, path: str) -> str:
        """The file that stays instead of `path`, which is the file or one of its companions."""
        in_sidecar = self.in_sidecar and path == self.file.sidecar
        return self.twins.get(path, self.keeper.sidecar if in_sidecar else self.keeper.side.path)

    def as_event(self, name: str) -> Event:
        kind, reason = self.comparison.kind.value, str(self.objection or self.comparison.reason)
        return event(name, self.file.path, keeper=self.keeper.path, kind=kind, reason=reason)

    def waiving(self, is_waived: Callable[[Objection], bool]) -> "Decision":
        waived = tuple(o for o in self.objections if o.why in WAIVABLE and is_waived(o))
        standing = tuple(each for each in self.objections if each not in waived)
        return replace(self, objections=standing, waived=waived)

    def refused(self, objection: Objection) -> "Decision":
        return replace(self, objections=(objection, *self.objections))


def decide(
    file: File, keeper: File, comparison: Comparison, rules: Rules, in_full: bool = False
) -> Task[Decision]:
    """`in_full` lists every objection, as for a user who may overrule them."""
    in_full |= bool(rules.waives)
    others = objections_to(file, keeper, comparison, rules)
    is_copy = comparison.kind is not Kind.SIMILAR or comparison.likely
    refusal = why_no_keeper(file, keeper, rules) if is_copy or in_full else None
    if refusal and refusal.why is not Why.KEEPER_DAMAGED and not in_full:
        return Decision(file, keeper, comparison, (refusal, *others))
    lost = yield from losses(file, keeper, comparison, in_full)
    # The user has said that a likely re-encode is no different picture.
    is_trusted = comparison.likely and rules.likely
    found = (each for each in lost.found if not (is_trusted and each.why is Why.DIFFERENT))
    objections = tuple(_with_labels_last([*found, *filter(None, [refusal]), *others], file, rules))
    decision = Decision(file, keeper, comparison, objections, lost.twins, lost.in_sidecar)
    return decision.waiving(rules.waives) if rules.waives else decision


def _with_labels_last(found: list[Objection], file: File, rules: Rules) -> Iterator[Objection]:
    """Whoever gives `Best of` to `clean` has said that it need not stay an album."""
    yield from (each for each in found if each.why is not Why.FOLDER_NAME)
    for each in (each for each in found if each.why is Why.FOLDER_NAME):
        if not (file.place.folder in rules.only_in and names.is_only_a_selection(*each.details)):
            yield each


def why_no_keeper(file: File, keeper: File, rules: Rules) -> Objection | None:
    """None if `keeper` is a second copy on disk that will last, and is its owner's.

    That it is online and reads now as it did is shown last, by `proof`, since that costs a read.
    """
    # Two mounts of one share have a device each, but show the same stamp.
    same = (file.device, file.stamp.inode) == (keeper.device, keeper.stamp.inode)
    is_to_be_copied = keeper.source or keeper.place.is_source  # and then it is a file of its own
    same = (same or file.stamp == keeper.stamp) and not keeper.place.is_source
    if same or any(companion.path == keeper.path for companion in file.companions):
        return because(Why.SAME_FILE)
    if unreliable := why_keeps_nothing(keeper.place, rules):
        return unreliable
    is_damaged = Trait.DAMAGED in keeper.fingerprint.traits
    if is_damaged and file.fingerprint.digest != keeper.fingerprint.digest:
        return because(Why.KEEPER_DAMAGED)
    if is_to_be_copied:
        return None
    if keeper.place.is_in_memory and not file.place.is_in_memory:
        return because(Why.KEEPER_IN_MEMORY)
    is_on_disk = file.data is None and not blob.is_member(file.path)
    if is_on_disk and views.may_be_one_file(keeper.path, blob.file_shown_at(file.path)):
        return because(Why.SAME_VIEW, keeper.path)
    return None
