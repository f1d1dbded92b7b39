"""The answer to whether one of two files is a damaged copy of the other. Imports no decoder."""

from dataclasses import dataclass

from dedupd.index.comparison import Comparison, Kind
from dedupd.index.damage.health import Fault

WAS_REWRITTEN = "one was rewritten, which may have been a repair or an edit"


@dataclass(frozen=True, slots=True)
class Verdict:
    """One of two files is a damaged copy of the other. With Fault.TWIN, it may be either."""

    fault: Fault
    is_subject_damaged: bool = True
    adds: str = ""  # what the damaged one has in its tags that the good one lacks
    doubt: str = ""  # a difference that damage does not explain, so that this is only a hint
    is_same_shot: bool = False  # more than its beginning shows which picture the damaged one was
    may_undo_a_write: bool = False  # it has other bytes, and a program may have put them there

    @property
    def is_proven(self) -> bool:
        return not self.doubt and self.fault is not Fault.TWIN

    def as_comparison(self) -> Comparison:
        if self.fault is Fault.TWIN:
            return Comparison(Kind.SIMILAR, str(self.fault))
        if self.doubt:
            return Comparison(Kind.SIMILAR, f"they are nearly the same file, but {self.doubt}")
        if self.is_subject_damaged:
            reason, better, adds = f"a damaged copy: {self.fault}", "", self.adds
        else:
            reason, adds = "the good copy of a damaged file", ""
            better = f"it is whole, and the other is damaged ({self.fault})"
        return Comparison(
            Kind.COPY, reason, better, adds, damage=True, is_same_shot=self.is_same_shot
        )
