"""The operating system and plain text. Nothing here knows dedupd's state."""
