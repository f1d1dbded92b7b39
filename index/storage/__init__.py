"""The LMDB store, and the catalog of files and pictures in it."""
