"""The functions that worker processes run, named so that the caller imports no decoder.

To mypy, `index` is the real package, so it checks each call's name, arguments and result. When the
program runs, `index.media.kinds.read_file` is only a name, which the worker then imports.
"""

from typing import TYPE_CHECKING, NoReturn


class Name:
    """A module or a function of the package, which is not imported."""

    def __init__(self, dotted: str) -> None:
        self._dotted = dotted

    def __getattr__(self, inner: str) -> "Name":
        if inner.startswith("_") or inner == "func":  # `partial` asks for those
            raise AttributeError(inner)
        return Name(f"{self._dotted}.{inner}")

    def __call__(self) -> NoReturn:
        raise TypeError(f"{self} can be called only by a worker")

    def __str__(self) -> str:
        return ":".join(self._dotted.rsplit(".", 1))


if TYPE_CHECKING:
    import dedupd.index.damage.blanks
    import dedupd.index.damage.examining
    import dedupd.index.damage.faults
    import dedupd.index.damage.good_copies
    import dedupd.index.datasets.features
    import dedupd.index.datasets.frame_features
    import dedupd.index.datasets.variants
    import dedupd.index.hashing.sampling
    import dedupd.index.imaging.files
    import dedupd.index.imaging.preview
    import dedupd.index.media.browser_views
    import dedupd.index.media.kinds
    import dedupd.index.media.side_by_side
    import dedupd.index.metadata.dates.capture
    import dedupd.index.metadata.frames
    import dedupd.index.metadata.merge.merging
    import dedupd.index.metadata.merge.restoring
    import dedupd.index.metadata.merge.successors
    import dedupd.index.metadata.pictures
    import dedupd.index.metadata.read.takeout  # noqa: F401
    from dedupd import index as index
else:
    index = Name("dedupd.index")
