"""The answer to whether one of two files is a damaged copy of the other. Imports no decoder."""

from dataclasses import dataclass

from dedupd.index.comparison import Comparison, Kind
from dedupd.index.damage.health import Fault


@dataclass(frozen=True, slots=True)
class Verdict:
    """One of two files is a damaged copy of the other. With Fault.TWIN, it may be either."""

    fault: Fault
    is_subject_damaged: bool
    adds: str = ""  # what the damaged one has in its tags that the good one lacks

    def as_comparison(self) -> Comparison:
        if self.fault is Fault.TWIN:
            return Comparison(Kind.SIMILAR, str(self.fault))
        if self.is_subject_damaged:
            return Comparison(
                Kind.COPY, f"a damaged copy: {self.fault}", adds=self.adds, damage=True
            )
        better = f"it is whole, and the other is damaged ({self.fault})"
        return Comparison(Kind.COPY, "the good copy of a damaged file", better, damage=True)
