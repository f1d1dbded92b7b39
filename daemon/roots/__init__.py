"""Which folders and files count, and which files belong together."""
