"""`dedupd check`: find what disagrees, and mend it."""
