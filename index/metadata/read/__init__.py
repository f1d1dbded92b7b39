"""Read the metadata of each kind of file."""
