"""Compare the folders on disk with the index."""
