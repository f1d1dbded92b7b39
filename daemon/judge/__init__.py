"""Decide on one pair of files, and find one file's keeper."""
