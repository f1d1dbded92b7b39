"""Pictures: decoding, fingerprints, verification, the store and search."""
