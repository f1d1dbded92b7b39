"""A picture deduplicator that is safe to leave running."""

__version__ = "0.4.0"
