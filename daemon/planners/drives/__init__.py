"""Compare an old drive or an archive with the library, and take in what the library lacks."""
