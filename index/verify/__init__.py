"""Prove that one picture is only a poorer rendition of another."""

from dedupd.index.verify.align import Difference, verify

__all__ = ["Difference", "verify"]
