"""The ways in which a file comes to be in the quarantine. Each has its own type."""

from dataclasses import dataclass

# For each fact that the user let the keeper overrule: its name, its value and the keeper's value.
Conflicts = tuple[tuple[str, ...], ...]


@dataclass(frozen=True, slots=True)
class Copy:
    """Its keeper was proven to have everything that it has."""

    sidecar: str = ""  # the keeper's sidecar, if some of its facts are only in there
    waived: Conflicts = ()


@dataclass(frozen=True, slots=True)
class LikelyCopy(Copy):
    """A video that looks like a re-encode of its keeper. That is not proven."""


@dataclass(frozen=True, slots=True)
class OldKeeper(Copy):
    """A file of the library, whose place was given to a better version of it."""

    # Where the better version is about to be put. Until it is there, the keeper is its source.
    awaited: str = ""
    is_likely: bool = False  # that the two show the same video is not proven


@dataclass(frozen=True, slots=True)
class OldSidecar:
    """A sidecar that a merge replaced. Its keeper is the picture that it describes."""

    sidecar: str  # the new one


@dataclass(frozen=True, slots=True)
class UserChoice:
    """The user gave it up although it is no copy, so it stays held if its keeper is lost."""

    sidecar: str = ""  # the keeper's sidecar, if some of its facts are only in there
    # For a copy of the file that was given up: where that file was. It may be restored.
    original: str = ""


Role = Copy | OldSidecar | UserChoice


def is_likely(role: Role) -> bool:
    """Whether the file was taken for a copy without proof."""
    return role.is_likely if isinstance(role, OldKeeper) else isinstance(role, LikelyCopy)
