"""Wait until a file is still, read it, and record it in the index."""
