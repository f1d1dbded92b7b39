"""Embeddings: they find what hashes miss, and never move a file. Needs the `semantic` extra."""
