"""Carry the facts of a copy into its keeper's XMP sidecar."""
