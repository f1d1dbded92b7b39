"""From pixels to a fingerprint."""
