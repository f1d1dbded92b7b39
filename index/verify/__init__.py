"""Prove that one picture is only a poorer rendition of another."""

from dedupd.index.verify.align import verify
from dedupd.index.verify.judge import Difference

__all__ = ["Difference", "verify"]
