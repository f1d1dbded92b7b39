"""Hear from the operating system that a folder has changed."""
