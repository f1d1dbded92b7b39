"""The page of `dedupd import --review`."""
