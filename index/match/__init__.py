"""Look a picture up: candidates from the store, then verified matches."""
