"""A module for each command, with a `main(args, settings)` that returns the exit status."""
